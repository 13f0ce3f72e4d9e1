import type { z } from 'zod'

/** A tool only reads, or hands an answer to its own run. It throws `Refusal` to refuse, and the loop tells the model why. */
export interface Tool<Input extends z.ZodType = z.ZodType> {
  name: string
  description: string
  input: Input
  /** What the model is shown in place of the schema of `input`, for a tool that is defined elsewhere. */
  parameters?: Record<string, unknown>
  /** The same call may rightly be made again, as when it answers another question. */
  repeatable?: boolean
  run (input: z.output<Input>, signal: AbortSignal): ToolResult | Promise<ToolResult>
}

export interface ToolResult {
  /** For the model. Values from messages, replies and people stand in `quote`, so that a remote model sees them masked. */
  content: string
  /** For the audit and the console. */
  details?: unknown
}

export const defineTool = <Input extends z.ZodType>(tool: Tool<Input>): Tool<Input> => tool
