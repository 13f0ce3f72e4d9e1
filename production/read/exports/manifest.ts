import { z } from 'zod'
import type { Definitions } from '../../model/definitions/types.ts'
import { InputError } from '../../model/input-error.ts'
import type { Reading, Receipt } from '../../model/records.ts'

export const MANIFEST_VERSION = 1

const gap = z.enum(['not-kept', 'purged', 'cut', 'denied', 'unavailable'])
const text = z.string()
const time = z.iso.datetime()
const named = z.array(z.looseObject({ name: z.string() }))
const definitions = z.looseObject({ productions: named, rules: named, lookups: named, schemas: named, transforms: named, processes: named })
const reading = z.looseObject({ time, hosts: z.array(z.looseObject({ item: z.string() })) })
const receipt = z.looseObject({ target: z.string(), id: z.string(), status: z.enum(['held', 'rejected', 'absent', 'unknown']) })

/** What `capture` knows and no table can say: where the records came from, and which of them were taken whole. */
const manifestSchema = z.object({
  isaiahCapture: z.literal(MANIFEST_VERSION),
  origin: z.object({ instance: z.string(), namespace: z.string(), production: z.string(), utcOffsetMinutes: z.number().nullable() }),
  capturedAt: time,
  /** Every header and log row of these times is there, and so is every row of these sessions. */
  windows: z.array(z.object({ from: time, to: time })),
  sessionIds: z.array(z.int()),
  oldest: z.object({ headers: time.nullable(), logs: time.nullable(), ruleLogs: time.nullable() }),
  tables: z.record(z.string(), z.object({ rows: z.int(), gap: gap.optional() })),
  readings: z.object({ rows: z.array(z.custom<Reading>(value => reading.safeParse(value).success)), gap: gap.optional() }),
  receipts: z.array(z.custom<Receipt>(value => receipt.safeParse(value).success)),
  /** What the site's configuration declared when the capture was made. */
  intent: z.object({
    expectations: z.array(z.object({
      name: text, source: text.optional(), className: text.optional(), when: text.optional(), target: text, withinSeconds: z.number()
    })),
    messageKinds: z.array(z.object({ className: text, idField: text, keyFields: z.array(text) })),
    settings: z.array(z.object({ item: text, setting: text, value: text })),
    processingId: text.nullable()
  }),
  changedAt: z.record(z.string(), time),
  /** What no file holds: empty lookup tables, and all of a masked capture's definitions, since class files cannot be masked. */
  definitions: z.custom<Definitions>(value => definitions.safeParse(value).success)
})

export type Manifest = z.infer<typeof manifestSchema>

export const isManifest = (head: string): boolean => /^\s*\{/.test(head) && head.includes('"isaiahCapture"')

export function parseManifest (text: string, file: string): Manifest {
  try {
    return manifestSchema.parse(JSON.parse(text))
  } catch (cause) {
    const fault = cause instanceof z.ZodError ? `${cause.issues[0]?.path.join('.')} is not what this version writes` : 'it is not JSON'
    throw new InputError(`${file} cannot be read: ${fault}. Capture again with this version of isaiah.`)
  }
}
