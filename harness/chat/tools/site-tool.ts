/** What a site's module exports: one of these under each tool's name. */
export interface SiteTool<Input = Record<string, unknown>, State = Record<string, unknown>> {
  description: string
  /** JSON Schema of the arguments. Left out, there are none. */
  parameters?: Record<string, unknown>
  /** Its results can never hold patient data, so a remote model sees them unmasked. */
  plain?: boolean
  /** `state` is JSON that is saved with the conversation when the call succeeds. All of its agents and modules share it. */
  run (input: Input, context: { state: State }): unknown
}

export type Declared = Omit<SiteTool, 'run'> & { name: string }

export interface Request { name: string, input: Record<string, unknown>, state: Record<string, unknown> }

export type Response = { content: string, state: object } | { error: string }
