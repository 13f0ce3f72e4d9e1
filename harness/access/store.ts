import type { Ledger, Schema } from '../ledger/ledger.ts'
import type { Role } from './sign-in.ts'

export interface OperatorRow {
  name: string
  role: Role
  /** 1 for an operator made in the demo, who counts for nothing outside it. */
  demo: number
  /** Null for the demo's own operator, who cannot sign in. */
  passphraseHash: string | null
  encryptedSeed: string | null
  /** The newest authenticator time step that is spent. */
  lastStep: number
}

export interface KeyRow { digest: string, operator: string, planId: string, epoch: string, issued: number, expires: number, spent: number }

export interface Guess { id: string, target: string, time: number }

export const accessSchema: Schema = {
  name: 'access',
  migrations: [`
    CREATE TABLE operators (
      name TEXT PRIMARY KEY COLLATE NOCASE, role TEXT NOT NULL, demo INTEGER NOT NULL, passphraseHash TEXT, encryptedSeed TEXT,
      lastStep INTEGER NOT NULL
    ) STRICT;
    CREATE TABLE keys (
      digest TEXT PRIMARY KEY, operator TEXT NOT NULL, planId TEXT NOT NULL, epoch TEXT NOT NULL, issued INTEGER NOT NULL,
      expires INTEGER NOT NULL, spent INTEGER NOT NULL
    ) STRICT;
    CREATE TABLE guesses (id TEXT PRIMARY KEY, target TEXT NOT NULL, time INTEGER NOT NULL) STRICT;
    CREATE INDEX guesses_target ON guesses (target, time);
  `]
}

export const operatorNamed = (ledger: Ledger, name: string): OperatorRow | undefined =>
  ledger.get('SELECT * FROM operators WHERE name = ?', name)

export const allOperators = (ledger: Ledger): OperatorRow[] => ledger.all('SELECT * FROM operators ORDER BY name')

export function saveOperator (ledger: Ledger, { name, role, demo, passphraseHash, encryptedSeed, lastStep }: OperatorRow): void {
  ledger.run('INSERT OR REPLACE INTO operators VALUES (?, ?, ?, ?, ?, ?)', name, role, demo, passphraseHash, encryptedSeed, lastStep)
}

/** Their sessions and unspent keys go with them. */
export function deleteOperator (ledger: Ledger, name: string): void {
  ledger.run('DELETE FROM operators WHERE name = ?', name)
  ledger.run('DELETE FROM keys WHERE operator = ? AND spent = 0', name)
  ledger.run('DELETE FROM sessions WHERE name = ?', name)
}

export function spendEveryStepUpTo (ledger: Ledger, step: number): void {
  ledger.run('UPDATE operators SET lastStep = max(lastStep, ?)', step)
}

export function saveKey (ledger: Ledger, { digest, operator, planId, epoch, issued, expires, spent }: KeyRow): void {
  ledger.run('INSERT OR REPLACE INTO keys VALUES (?, ?, ?, ?, ?, ?, ?)', digest, operator, planId, epoch, issued, expires, spent)
}

export const keyWithDigest = (ledger: Ledger, digest: string): KeyRow | undefined =>
  ledger.get('SELECT * FROM keys WHERE digest = ?', digest)

/** False when it is there already. */
export const addGuess = (ledger: Ledger, { id, target, time }: Guess): boolean =>
  ledger.run('INSERT OR IGNORE INTO guesses VALUES (?, ?, ?)', id, target, time).changes === 1

export function deleteGuess (ledger: Ledger, id: string): void {
  ledger.run('DELETE FROM guesses WHERE id = ?', id)
}

export function deleteGuessesBefore (ledger: Ledger, time: number): void {
  ledger.run('DELETE FROM guesses WHERE time < ?', time)
}

/** Newest first. */
export const guessTimes = (ledger: Ledger, target: string): number[] =>
  ledger.all<Guess>('SELECT time FROM guesses WHERE target = ? ORDER BY time DESC', target).map(guess => guess.time)
