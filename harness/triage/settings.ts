import { z } from 'zod'

const name = z.string().min(1).max(220)
const names = z.array(name).max(1000)
const seconds = z.number().positive().max(31 * 86_400)

/** What may happen to a connection's failed messages. By default nothing runs automatically. */
export const policySettings = z.strictObject({
  automatic: z.array(z.enum(['retry', 'escalate'], 'Only retry and escalate can be automatic. For fixes, list normalisableFields.')).default([]),
  /** Fields that a normalisation may change automatically. */
  normalisableFields: names.default([]),
  /** By field, the values that the destination takes. */
  allowedValues: z.record(name, names).default({}),
  /** By field, other spellings of an allowed value: `{ "Unit": { "Litre": "L" } }`. */
  aliases: z.record(name, z.record(name, name)).default({}),
  confidenceMin: z.number().min(0).max(1).default(0.7),
  resendsMax: z.int().min(0).max(100).default(3),
  retryDelaySecondsMin: seconds.default(10),
  retryDelaySecondsMax: seconds.default(3600),
  staggerSeconds: seconds.default(5),
  /** With more messages than this waiting, they go at `resendsPerMinute` and are not staggered. */
  backlogMessages: z.int().min(1).default(20),
  resendsPerMinute: z.number().positive().max(60_000).default(120),
  coalesceSeconds: seconds.default(120),
  agentRunsPerMinute: z.int().min(0).max(1000).default(10)
}).refine(policy => policy.retryDelaySecondsMin <= policy.retryDelaySecondsMax, 'retryDelaySecondsMin is above retryDelaySecondsMax')

export const watchSettings = z.strictObject({
  enabled: z.boolean().default(true),
  pollSeconds: seconds.default(5),
  /** How far back the very first poll reads. */
  lookBackMinutes: z.number().min(0).max(10 * 366 * 1440).default(60),
  statementsPerPollMax: z.int().min(40).max(10_000).default(200),
  /** For interfaces with no limit of their own. */
  queueAgeSeconds: seconds.default(900),
  noContactSeconds: seconds.default(60)
})

const environmentVariable = z.string().regex(/^\w+$/, 'Give the name of an environment variable')

export const notificationSettings = z.strictObject({
  webhooks: z.array(z.strictObject({
    name,
    url: z.url({ protocol: /^https?$/ }),
    /** Holds a bearer token. */
    tokenEnv: environmentVariable.optional(),
    /** False: only for interfaces whose contact names it. */
    always: z.boolean().default(true)
  })).default([]),
  email: z.strictObject({
    host: name,
    port: z.int().min(1).max(65_535).default(587),
    security: z.enum(['starttls', 'tls', 'none']).default('starttls'),
    caFile: name.optional(),
    username: name.optional(),
    passwordEnv: environmentVariable.optional(),
    from: z.email(),
    /** Written to when an interface has no contact on duty. */
    to: z.array(z.email()).default([])
  }).optional(),
  repeatMinutes: z.number().positive().default(15),
  /** The address at which people reach the console, for links. */
  consoleUrl: z.url({ protocol: /^https?$/ }).optional()
})

export const priceSettings = z.strictObject({
  currency: name,
  promptPerMillion: z.number().min(0),
  completionPerMillion: z.number().min(0)
})

export const DAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'] as const
const timeOfDay = z.string().regex(/^(([01]\d|2[0-3]):[0-5]\d|24:00)$/, 'Write a time of day as HH:MM')
const instant = z.iso.datetime({ offset: true, error: 'Write a time with its offset, such as 2027-03-01T22:00:00+01:00' })

/** In the server's time zone. When `to` is not after `from` it runs past midnight, and `days` are the days on which it starts. */
const hours = z.strictObject({ days: z.array(z.enum(DAYS)).min(1).optional(), from: timeOfDay, to: timeOfDay })

/** Of each list, the first entry whose hours fit applies. The item `*` stands for every interface. */
export const interfaceSettings = z.strictObject({
  item: name,
  limits: z.array(z.strictObject({
    hours: hours.optional(),
    queueAgeSeconds: seconds.optional(),
    silenceSeconds: seconds.optional(),
    /** This router is meant to leave some messages unrouted. */
    allowUnrouted: z.boolean().optional()
  })).max(50).default([]),
  outages: z.array(z.union([
    z.strictObject({ from: instant, to: instant, note: z.string().max(500).optional() })
      .refine(({ from, to }) => Date.parse(from) < Date.parse(to), 'An outage must end after it begins'),
    z.strictObject({ hours, note: z.string().max(500).optional() })
  ])).max(200).default([]),
  contacts: z.array(z.strictObject({ name, email: z.email().optional(), webhook: name.optional(), hours: hours.optional() }))
    .max(50).default([])
})

export type Policy = z.output<typeof policySettings>
export type Hours = z.output<typeof hours>
export type InterfaceSettings = z.output<typeof interfaceSettings>
export type NotificationSettings = z.output<typeof notificationSettings>
