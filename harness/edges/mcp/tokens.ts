import { hash, randomBytes } from 'node:crypto'
import type { Identity } from '../../access/sign-in.ts'
import { operatorNamed } from '../../access/store.ts'
import { timeOf } from '../../clock.ts'
import { appendEvent } from '../../ledger/events.ts'
import type { Ledger, Schema } from '../../ledger/ledger.ts'
import { Refusal } from '../../refusal.ts'

/** An assistant can read its own settings, so its token opens `/mcp` and nothing else: the API could unmask data and issue keys. */
export interface AssistantToken extends Identity { tokenId: string, operator: boolean, expiresAt: string }

export const assistantTokensSchema: Schema = {
  name: 'assistant-tokens',
  migrations: [`CREATE TABLE assistant_tokens (
    tokenId TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE, name TEXT NOT NULL, role TEXT NOT NULL, operator INTEGER NOT NULL,
    epoch TEXT NOT NULL, expiresAt TEXT NOT NULL
  ) STRICT`]
}

const DAY_MS = 86_400_000
const LIVE = 'SELECT tokenId, name, role, operator, expiresAt FROM assistant_tokens WHERE epoch = ? AND expiresAt > ?'

/** The token is in the answer and nowhere else. */
export function issueToken (
  ledger: Ledger, holder: Identity & { operator: boolean }, days: number, actor: string
): AssistantToken & { token: string } {
  const { name, role, operator } = holder
  const [tokenId, token] = [`token-${randomBytes(4).toString('hex')}`, `mcp_${randomBytes(32).toString('base64url')}`]
  const expiresAt = new Date(ledger.clock.now() + days * DAY_MS).toISOString()
  ledger.transaction(() => {
    ledger.run('INSERT INTO assistant_tokens VALUES (?, ?, ?, ?, ?, ?, ?)', tokenId, hash('sha256', token), name, role, Number(operator),
      ledger.epoch(), expiresAt)
    appendEvent(ledger, { type: 'token.issued', subject: tokenId, actor, data: { name, role, expiresAt }, audited: true })
  })
  return { tokenId, name, role, operator, expiresAt, token }
}

export function revokeToken (ledger: Ledger, tokenId: string, actor: string): void {
  ledger.transaction(() => {
    const { changes } = ledger.run('DELETE FROM assistant_tokens WHERE tokenId = ?', tokenId)
    if (changes === 0) throw new Refusal('not_found', 'There is no such token. "isaiah mcp token --list" shows them.')
    appendEvent(ledger, { type: 'token.revoked', subject: tokenId, actor, audited: true })
  })
}

export const listTokens = (ledger: Ledger): AssistantToken[] => live(ledger, 'ORDER BY expiresAt')

export const holderOf = (ledger: Ledger, token: string): AssistantToken | undefined =>
  live(ledger, 'AND digest = ?', hash('sha256', token))[0]

/** An operator's token ends with the operator, and never has more than their present role. */
function live (ledger: Ledger, more: string, ...parameters: string[]): AssistantToken[] {
  return ledger.all<AssistantToken>(`${LIVE} ${more}`, ledger.epoch(), timeOf(ledger.clock), ...parameters).flatMap(row => {
    const present = row.operator ? operatorNamed(ledger, row.name)?.role : row.role
    return present ? [{ ...row, operator: Boolean(row.operator), role: present === 'viewer' ? present : row.role }] : []
  })
}
