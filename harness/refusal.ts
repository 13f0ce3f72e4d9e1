/** A request that was understood and not carried out. `code` is stable; `forbidden` and `not_found` have their HTTP meanings. */
export class Refusal extends Error {
  override name = 'Refusal'
  readonly code: string

  constructor (code: string, message: string) {
    super(message)
    this.code = code
  }
}

export const messageOf = (error: unknown): string => error instanceof Error ? error.message : String(error)
