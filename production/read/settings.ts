import { z } from 'zod'

const name = z.string().min(1)

const webAddress = z.url({ protocol: /^https?$/, abort: true })
  .refine(url => new URL(url).username === '' && new URL(url).password === '', 'Give the account as username and password, not in the URL')

const timeZone = name.refine(zone => {
  try {
    return Intl.DateTimeFormat('en', { timeZone: zone }) !== undefined
  } catch {
    return false
  }
}, 'Expected a time zone such as Europe/Oslo')

/** The password itself, the environment variable that holds it, or the file that holds it. */
const secret = { password: name.optional(), passwordEnv: name.optional(), passwordFile: name.optional() }
export type Secret = z.infer<z.ZodObject<typeof secret>>

const secretsGiven = (given: Secret): number => [given.password, given.passwordEnv, given.passwordFile].filter(Boolean).length

const timeoutSeconds = z.number().positive().max(3600).optional()

export const serverSettings = z.strictObject({
  /** The web server's address with any path prefix, without `/api/atelier`. */
  url: webAddress,
  namespace: name,
  /** Left out, the production that runs, or last ran, in the namespace. */
  production: name.optional(),
  username: name,
  ...secret,
  caFile: name.optional(),
  /** The server's zone. Left out, its present offset from UTC is applied to every local time. */
  timeZone: timeZone.optional(),
  timeoutSeconds
}).refine(settings => secretsGiven(settings) === 1, 'Give exactly one of password, passwordEnv and passwordFile')

export type ServerSettings = z.infer<typeof serverSettings>

const holdsId = (text: string): boolean => text.includes('{id}')

/** With a `username` the secret is a Basic password; without one it is a bearer token. */
const web = { target: name, username: name.optional(), ...secret, caFile: name.optional(), timeoutSeconds }

export const probeSettings = z.discriminatedUnion('kind', [
  z.strictObject({
    kind: z.literal('http'),
    ...web,
    url: webAddress.refine(url => /^https?:\/\/[^/?#{]+[/?][^#]*\{id\}/.test(url), 'The path or query must hold {id}'),
    /** An id that the destination is known to hold. A bare 404 means absent only while this one is found. */
    knownId: name.optional(),
    /** Text that the destination's own 404 holds, and a web server's does not. */
    absentText: name.optional(),
    /** The property of the JSON answer that holds the record's state. */
    statusField: name.optional()
  }),
  z.strictObject({ kind: z.literal('fhir'), ...web, url: webAddress, resource: z.string().regex(/^[A-Z][A-Za-z]+$/), system: name.optional() }),
  z.strictObject({
    kind: z.literal('sql'),
    target: name,
    /** `postgres://user@host:port/database` */
    url: z.url({ protocol: /^postgres(ql)?$/ }),
    ...secret,
    caFile: name.optional(),
    timeoutSeconds,
    /** One row for each copy, with `$1` for the id. Columns named `status`, `time` and `text` are read where present. */
    query: name.refine(query => query.includes('$1'), 'The query must use $1 for the id')
  }),
  z.strictObject({
    kind: z.literal('file'),
    target: name,
    directory: name,
    /** A file name such as `{id}.hl7`, where `*` stands for any text. */
    name: name.refine(pattern => holdsId(pattern) && !/[/\\]/.test(pattern), 'Expected a file name that holds {id} and no folder'),
    /** The receiver takes files away, so a missing file proves nothing. Set it to false for an archive. */
    consumed: z.boolean().optional()
  }),
  z.strictObject({
    kind: z.literal('table'),
    target: name,
    file: name,
    /** The name under which the table lists this target. Left out, the target's own. */
    destination: name.optional(),
    /** The zone of times that name none. */
    timeZone: timeZone.optional()
  })
])

export type ProbeSettings = z.infer<typeof probeSettings>
