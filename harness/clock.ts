import { setTimeout } from 'node:timers/promises'

export interface Clock {
  /** Milliseconds since 1970, UTC. */
  now (): number
  /** Rejects when the signal aborts. */
  sleep (durationMs: number, signal?: AbortSignal): Promise<void>
}

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (durationMs, signal) => setTimeout(durationMs, undefined, { signal })
}

export const timeOf = (clock: Clock): string => new Date(clock.now()).toISOString()
