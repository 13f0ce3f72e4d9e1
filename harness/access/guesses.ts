import { hash, randomUUID } from 'node:crypto'
import type { Ledger } from '../ledger/ledger.ts'
import { deleteGuessesBefore, guessTimes, type Guess } from './store.ts'

const MINUTE_MS = 60_000
const DAY_MS = 24 * 60 * MINUTE_MS
/** The daily limit is what protects a six-digit code from a patient guesser. */
const LIMITS = [{ guesses: 5, windowMs: 15 * MINUTE_MS }, { guesses: 20, windowMs: DAY_MS }]

/** The name is hashed because people type passphrases into the name's box. */
export function newGuess (ledger: Ledger, secret: 'passphrase' | 'key', name: string): Guess {
  return { id: randomUUID(), target: hash('sha256', `${secret} ${name.toLowerCase()}`), time: ledger.clock.now() }
}

/** Why this guess may not be tried yet, or undefined when it may. */
export function lockoutOf (ledger: Ledger, { target, time }: Guess): string | undefined {
  deleteGuessesBefore(ledger, time - DAY_MS)
  const times = guessTimes(ledger, target)
  const waitMs = Math.max(...LIMITS.map(({ guesses, windowMs }) => (times[guesses - 1] ?? -Infinity) + windowMs - time))
  return waitMs > 0 ? `There were too many wrong guesses. Try again in ${Math.ceil(waitMs / MINUTE_MS)} minutes.` : undefined
}
