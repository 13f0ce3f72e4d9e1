import { z } from 'zod'
import { InputError } from '../production/model/input-error.ts'
import { redactSecrets } from './access/mask.ts'
import type { Identity, Role } from './access/sign-in.ts'
import { appendEvent } from './ledger/events.ts'
import { Refusal } from './refusal.ts'
import type { Service } from './service.ts'

export interface Caller extends Identity { via: 'command' | 'console' | 'MCP' | 'chat' | 'service' }

export interface Context {
  service: Service
  caller: Caller
  /** The caller as the ledger records them. */
  actor: string
  signal: AbortSignal
  /** A line for someone who is waiting. It is not masked, so it holds counts and names of items only. */
  progress (line: string): void
}

/** One thing that isaiah can be asked to do. HTTP routes, commands and MCP tools all reach it through `invoke`. */
export interface Operation<Name extends string = string, Input extends z.ZodType = z.ZodType, Output extends z.ZodType = z.ZodType> {
  /** `feature.verb`. Over HTTP it is `POST /api/feature/verb`. */
  name: Name
  summary: string
  role: Role
  /** A write changes what people decided or what a production does, and is audited. Starting a run is a read. */
  effect: 'read' | 'write'
  /** Its output can never hold patient data, so it is not masked and seeing it is not audited. */
  plain?: boolean
  input: Input
  output: Output
  /** The run, plan or incident that the audit names. Never patient data. */
  subject? (input: z.output<Input>): string | undefined
  run (input: z.output<Input>, context: Context): z.output<Output> | Promise<z.output<Output>>
}

export interface InvokeOptions {
  /** Show patient data unmasked. That is audited. */
  reveal?: boolean
  signal?: AbortSignal
  progress? (line: string): void
}

export async function invoke<Input extends z.ZodType, Output extends z.ZodType> (
  service: Service, caller: Caller, operation: Operation<string, Input, Output>, raw: z.input<Input>, options: InvokeOptions = {}
): Promise<z.output<Output>> {
  const actor = actorOf(caller)
  const parsed = operation.input.safeParse(raw)
  const subject = (parsed.success && operation.subject?.(parsed.data)) || operation.name
  const audit = (type: string, data = {}): void =>
    appendEvent(service.ledger, { type, subject, actor, data: { operation: operation.name, ...data }, audited: true })
  try {
    if (operation.role === 'approver' && caller.role !== 'approver') {
      throw new Refusal('forbidden', `${caller.name} is a viewer, and ${operation.name} needs an approver.`)
    }
    if (!parsed.success) throw new InputError(z.prettifyError(parsed.error))
    const signal = options.signal ? AbortSignal.any([options.signal, service.closing]) : service.closing
    const output = await operation.run(parsed.data, { service, caller, actor, signal, progress: options.progress ?? (() => {}) })
    if (operation.effect === 'write') audit('operation.done')
    if (operation.plain) return output
    if (!options.reveal) return service.mask(output)
    audit('data.viewed')
    return redactSecrets(output)
  } catch (error) {
    if (error instanceof Refusal && error.code !== 'not_found') audit('operation.refused', { code: error.code })
    throw error
  }
}

export const actorOf = ({ name, via }: Caller): string => via === 'MCP' || via === 'chat' ? `${name} via ${via}` : name

export function defineOperation<const Name extends string, Input extends z.ZodType, Output extends z.ZodType> (
  operation: Operation<Name, Input, Output>
): Operation<Name, Input, Output> {
  return operation
}

/** The output schema of a large record whose TypeScript type is its definition. OpenAPI shows it as a described object. */
export function shaped<T> (description: string): z.ZodType<T, T> {
  return z.looseObject({}).describe(description) as unknown as z.ZodType<T, T>
}
