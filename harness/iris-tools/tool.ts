import { z } from 'zod'
import { InputError } from '../../production/model/input-error.ts'
import type { Atelier } from '../../production/read/atelier.ts'
import type { Source } from '../../production/read/source.ts'
import type { Caller, Context, Operation } from '../operation.ts'
import type { Service } from '../service.ts'
import type { Category } from './settings.ts'

/** Something that an outside assistant can ask for. `callTool` makes an operation of it, behind the connection's gates. */
export interface Tool<Input extends z.ZodType = z.ZodType> {
  name: string
  description: string
  /** The most that it can do. `records` adds a run or a plan to the ledger; `changes` closes an incident or alters a server. */
  effect: 'reads' | 'records' | 'changes'
  input: Input
  /** Its answer holds no patient data, or was masked before. */
  plain?: true
  /** What this call asks of a connection. Left out, it concerns none. */
  needs? (input: z.output<Input>, service: Service): Needs
  /** Whatever it returns under `beside` is dropped after masking, where it keeps the names and plain fields in it readable. */
  run (input: z.output<Input>, context: ToolContext): Promise<object> | object
}

export interface Needs {
  category: Category
  /** A second category that must be allowed too. */
  also?: Category
  connection?: string
  namespace?: string
  /** With no connection named it reaches them all, and not only the default one. */
  spans?: boolean
  /** It takes an approver and a note. */
  writes?: boolean
  /** It exists to read or search patient data. */
  data?: boolean
  /** It runs the assistant's own code or SQL. */
  development?: boolean
}

/** One assistant's conversation with the service. */
export interface Visit {
  service: Service
  caller: Caller
  sessionId: string
  /** The default connection, when the person chose one. */
  connection?: string
  /** The folder that a local assistant works in. Over HTTP there is none. */
  workspace?: string
  /** Long answers are cut, and `iris_get_log` gives the rest. */
  cuts?: boolean
}

export interface ToolContext extends Context {
  visit: Visit
  /** The one that the gates were checked for. Undefined when the call spans them all. */
  connection: string | undefined
  /** Patient data in this answer is left unmasked. */
  revealed: boolean
  /** Invokes another operation as the same caller. Its output is masked later, with the tool's. */
  call<In extends z.ZodType, Out extends z.ZodType> (operation: Operation<string, In, Out>, input: z.input<In>): Promise<z.output<Out>>
  source (): Promise<Source>
  /** A web session that ends with the call. Only a development call is given the writer's. */
  atelier (account?: 'reader' | 'writer'): Promise<Atelier>
}

export const defineTool = <Input extends z.ZodType>(tool: Tool<Input>): Tool<Input> => tool

export const name = z.string().min(1).max(220).regex(/^\P{Cc}*$/u, 'a name holds no control characters')
export const className = z.string().regex(/^[%\p{L}][\p{L}\p{N}.]{0,219}$/u, 'expected a class name such as Site.Rule.Orders')
  .transform(text => text.replace(/\.cls$/i, ''))
export const note = z.string().max(4000)
export const limitOf = (usual: number, most = 1000) => z.int().min(1).max(most).default(usual)
export const inline = z.boolean().optional().describe('Do not cut a long answer')

/** The input of a tool that speaks to one server. */
export const onServer = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject({ ...shape, server: name.optional().describe('A connection; check_config lists them'), namespace: name.optional() })

export const on = ({ server, namespace }: { server?: string, namespace?: string }, category: Category, more: Partial<Needs> = {}): Needs =>
  ({ category, connection: server, namespace, ...more })

/** An argument that only some of a tool's actions take. */
export function required<T> (value: T | undefined, argument: string): T {
  if (value === undefined) throw new InputError(`This call needs ${argument}.`)
  return value
}
