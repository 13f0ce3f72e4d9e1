import { hash, randomBytes, timingSafeEqual } from 'node:crypto'
import type { Ledger, Schema } from '../ledger/ledger.ts'
import { homeSecret } from './home-secret.ts'

/** A viewer reads and investigates. An approver also plans, decides and configures; a write to a production still takes a key. */
export type Role = 'viewer' | 'approver'

export interface Identity { name: string, role: Role }

export const SESSION_SECONDS = 12 * 60 * 60

export const sessionsSchema: Schema = {
  name: 'sessions',
  migrations: [`CREATE TABLE sessions (
    digest TEXT PRIMARY KEY, name TEXT NOT NULL, role TEXT NOT NULL, epoch TEXT NOT NULL, expires INTEGER NOT NULL
  ) STRICT`]
}

/** Whoever can read the home's secrets can do over HTTP what they could do with the command. */
export const signInToken = (home: string): string => homeSecret(home, 'sign-in').toString('base64url')

/** Who a bearer of this token is: the home's owner, someone with a session, or nobody. */
export function identify (ledger: Ledger, ownerToken: string, token: string): Identity | undefined {
  if (timingSafeEqual(hash('sha256', token, 'buffer'), hash('sha256', ownerToken, 'buffer'))) return { name: 'owner', role: 'approver' }
  return ledger.get('SELECT name, role FROM sessions WHERE digest = ? AND epoch = ? AND expires > ?',
    hash('sha256', token), ledger.epoch(), ledger.clock.now())
}

/** Returns the session's token, which is stored only as a hash. */
export function openSession (ledger: Ledger, { name, role }: Identity): string {
  const token = randomBytes(32).toString('base64url')
  const now = ledger.clock.now()
  ledger.run('DELETE FROM sessions WHERE expires <= ?', now)
  ledger.run('INSERT INTO sessions VALUES (?, ?, ?, ?, ?)', hash('sha256', token), name, role, ledger.epoch(), now + SESSION_SECONDS * 1000)
  return token
}

export function closeSession (ledger: Ledger, token: string): void {
  ledger.run('DELETE FROM sessions WHERE digest = ?', hash('sha256', token))
}
