import { z } from 'zod'
import { InputError } from '../model/input-error.ts'
import { quote } from '../model/sensitive.ts'
import type { Atelier } from '../read/atelier.ts'
import { AtelierFault } from '../read/atelier-fault.ts'
import type { Parameter } from '../read/database.ts'
import type { MessageWrite, ModuleWrite, WriteResult } from './types.ts'

export const MODULE_VERSION = 1

const NO_SUCH_ROUTINE = [-359, -428]
const CHUNK_CHARACTERS = 500_000
const BODY_CHARACTERS_MAX = 64_000_000

const inspection = z.object({
  version: z.int(), needsUpdate: z.coerce.boolean(), reason: z.string(), locked: z.coerce.boolean(), mayWrite: z.coerce.boolean()
})
const result =
  z.object({ kind: z.enum(['done', 'refused', 'unknown']), code: z.string(), message: z.string(), headerId: z.int().optional() })
const chunk = z.object({ size: z.int(), text: z.string() })

export type Inspection = z.output<typeof inspection>

/** Null when the module is not installed. `locked` is about `document`. */
export async function inspect (atelier: Atelier, document: string): Promise<Inspection | null> {
  try {
    return await call(atelier, 'Module_Inspect', [document], inspection)
  } catch (error) {
    if (error instanceof AtelierFault && NO_SUCH_ROUTINE.includes(error.sqlCode ?? 0)) return null
    throw error
  }
}

/** `owner` names one step of one plan. */
export async function runInModule (atelier: Atelier, production: string, write: ModuleWrite, owner: string): Promise<WriteResult> {
  return resultOf(await call(atelier, 'Module_Run', [keyOf(write, owner), owner, production, JSON.stringify(write)], result))
}

/** What became of an owner's write. After `refused` it can never be made, even by a request that is still on its way. */
export async function settleInModule (atelier: Atelier, write: ModuleWrite, owner: string): Promise<WriteResult> {
  return resultOf(await call(atelier, 'Module_Settle', [keyOf(write, owner), owner], result))
}

/** The whole text of an HL7 body, with CR after each segment. */
export async function wholeBody (atelier: Atelier, bodyId: string): Promise<string> {
  let whole = ''
  for (;;) {
    const { size, text } = await call(atelier, 'Module_Body', [bodyId, whole.length + 1, CHUNK_CHARACTERS], chunk)
    if (size > BODY_CHARACTERS_MAX) {
      throw new InputError(`Body ${bodyId} has ${size} characters, and isaiah edits at most ${BODY_CHARACTERS_MAX}.`)
    }
    whole += text
    if (whole.length >= size) return whole.replace(/\r?\n/g, '\r')
    if (text === '') throw new AtelierFault('bad_answer', `Body ${bodyId} ended after ${whole.length} of its ${size} characters.`)
  }
}

/**
 * Only the sandbox has this call. It sends a patched copy of a request to its router in a new session, and gives that session.
 * With `source`, the copy meets that rule in place of the deployed one.
 */
export async function sendTrial (atelier: Atelier, headerId: number, patch: MessageWrite['patch'], source = ''): Promise<number> {
  return (await call(atelier, 'Trial_Send', [headerId, JSON.stringify(patch), source], z.object({ sessionId: z.int() }))).sessionId
}

/** Two plans to send one message again share a key, even from two ledgers, so the server lets only one through. */
function keyOf (write: ModuleWrite, owner: string): string {
  if (write.kind !== 'message') return owner
  if (write.action === 'resend') return `resend:${write.headerId}:${write.target}:${write.attempt}`
  return write.action === 'resubmit' ? `resubmit:${write.headerId}:${write.target}:${write.processed}` : owner
}

const resultOf = ({ kind, code, message, headerId }: z.output<typeof result>): WriteResult =>
  kind === 'done'
    ? { kind, headerId }
    : { kind, code, message: code.startsWith('server_') || code === 'module_failed' ? `IRIS said ${quote(message, 500)}` : message }

async function call<T> (atelier: Atelier, name: string, parameters: Parameter[], schema: z.ZodType<T>): Promise<T> {
  // Atelier hands back a cell of JSON text as the object that it spells.
  const [row] = await atelier.query(`SELECT Isaiah.${name}(${parameters.map(() => '?').join(', ')}) AS Answer`, parameters)
  const parsed = schema.safeParse(row?.Answer)
  if (!parsed.success) {
    throw new AtelierFault('bad_answer', `Isaiah.${name} gave an answer that this isaiah cannot read. Run "isaiah doctor".`)
  }
  return parsed.data
}
