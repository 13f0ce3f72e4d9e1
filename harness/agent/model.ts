/** What the loop needs of a model, whoever serves it. */
export interface Model {
  name: string
  /** It makes native tool calls. Otherwise each step is put to it as constrained JSON. */
  tools: boolean
  /** Prompts may leave the site, so it sees only masked text. */
  remote: boolean
  windowTokens: number
  digest: string | null
  /** Set when no model is running, and this one's recorded answers stand in for it. */
  recording?: { model: string, recordedAt: string }
  /** Throws `ModelFault`, or the signal's reason. */
  reply (request: ModelRequest, signal: AbortSignal): Promise<Reply>
}

export interface ToolCall { id: string, name: string, input: unknown }

export type Message =
  | { role: 'system' | 'user', content: string }
  | { role: 'assistant', content: string, calls?: ToolCall[], thinking?: string }
  | { role: 'tool', content: string, name: string, callId: string }

export type JsonSchema = Record<string, unknown>

export interface ModelRequest {
  messages: Message[]
  tools?: Array<{ name: string, description: string, parameters: JsonSchema }>
  /** Constrains the reply's text to JSON of this shape. */
  format?: JsonSchema
  outputTokensMax: number
  onText? (piece: string): void
}

export interface Reply {
  text: string
  thinking?: string
  calls: ToolCall[]
  /** It ran out of room, or the server could not parse its call. */
  cut: boolean
  promptTokens: number
  completionTokens: number
}

export class ModelFault extends Error {
  override name = 'ModelFault'
  readonly code: 'model_unavailable' | 'input_too_large'

  constructor (code: ModelFault['code'], message: string, options?: ErrorOptions) {
    super(message, options)
    this.code = code
  }
}
