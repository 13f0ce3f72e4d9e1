export interface Limits {
  modelRequests: number
  toolDispatches: number
  seconds: number
  /** Of one request. A model's window may lower it. */
  inputCharacters: number
}

export const RUN_LIMITS: Limits = { modelRequests: 12, toolDispatches: 24, seconds: 300, inputCharacters: 48_000 }

export interface Usage { modelRequests: number, toolDispatches: number, promptTokens: number, completionTokens: number }

export const noUsage = (): Usage => ({ modelRequests: 0, toolDispatches: 0, promptTokens: 0, completionTokens: 0 })

/** What one run may spend. Whatever the run delegates spends the same budget. */
export class Budget implements Disposable {
  readonly limits: Limits
  readonly usage = noUsage()
  /** Aborts when the run is cancelled or out of time. */
  readonly signal: AbortSignal
  readonly #deadline = new AbortController()
  readonly #timer: NodeJS.Timeout

  constructor (limits: Limits, cancelled: AbortSignal) {
    this.limits = limits
    // A timer, so that setting the wall clock neither lengthens nor shortens a run.
    this.#timer = setTimeout(() => this.#deadline.abort(new Error('The time is used up.')), limits.seconds * 1000).unref()
    this.signal = AbortSignal.any([cancelled, this.#deadline.signal])
  }

  /** Otherwise a finished run stays in memory until its time would have been up. */
  [Symbol.dispose] (): void {
    clearTimeout(this.#timer)
  }

  /** Why nothing more may be done, if so. */
  ended (): 'time' | 'cancelled' | undefined {
    if (this.#deadline.signal.aborted) return 'time'
    return this.signal.aborted ? 'cancelled' : undefined
  }

  /** Counts one request or dispatch. False, and not counted, when there is none left. */
  spend (what: 'modelRequests' | 'toolDispatches'): boolean {
    if (this.usage[what] >= this.limits[what]) return false
    this.usage[what]++
    return true
  }
}
