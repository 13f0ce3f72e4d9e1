import { hash, randomInt } from 'node:crypto'
import { appendEvent } from '../ledger/events.ts'
import type { Ledger } from '../ledger/ledger.ts'
import { Refusal } from '../refusal.ts'
import type { Service } from '../service.ts'
import { stepOfCode } from './authenticator.ts'
import { lockoutOf, newGuess } from './guesses.ts'
import { DEMO_OPERATOR, signInByName } from './operators.ts'
import { addGuess, keyWithDigest, operatorNamed, saveKey, saveOperator, type OperatorRow } from './store.ts'

const KEY_LIFE_MS = 10 * 60_000
/** No two of these look alike. Twenty hold 98 bits, so a plain hash is enough. */
const KEY_CHARACTERS = 'ABCDEFGHJKMNPQRSTVWXYZ23456789'

const REFUSALS = {
  key_required: 'Approval takes a key from "isaiah key", or a code from the operator\'s authenticator.',
  not_an_approver: 'That is not the name of an approver. "isaiah operator list" shows them.',
  demo_operator: 'An operator made for the demo can approve only on the sandbox.',
  too_many_guesses: 'There were too many wrong guesses.',
  key_wrong: 'That is not a key or code of this operator.',
  key_other_plan: 'That key was issued for another plan.',
  key_spent: 'That key or code has been used. Each works once.',
  key_expired: 'That key has expired. Issue another.',
  key_void: 'That key was issued before the ledger was restored. Issue another.'
}

export type KeyRefusal = keyof typeof REFUSALS

export type Spending =
  | { kind: 'spent', operator: string, via: 'key' | 'authenticator' }
  | { kind: 'refused', code: KeyRefusal, message: string }

export interface IssuedKey { key: string, operator: string, planId: string, expiresAt: string }

/** `connection` is the plan's own. Left out, it is taken for a real one. */
export interface KeyOffer { operator: string, planId: string, key: string, connection?: string }

/** Wrong guesses that the transaction around them may yet roll back. */
const unsettled = new WeakMap<Ledger, Set<() => void>>()

/**
 * Spends an issued key or an authenticator code. Inside a transaction the spending stands or falls with it,
 * while a wrong guess is counted either way.
 */
export function spendKey (service: Service, offer: KeyOffer): Spending {
  const { ledger } = service
  return ledger.transaction(() => {
    const key = normalised(offer.key)
    const operator = operatorNamed(ledger, offer.operator)
    if (key === '') return refused('key_required')
    if (operator?.role !== 'approver') return refused('not_an_approver')
    if (operator.demo && !offer.connection?.startsWith('demo-')) return refused('demo_operator')

    for (const count of unsettled.get(ledger) ?? []) count()
    const guess = newGuess(ledger, 'key', operator.name)
    const lockout = lockoutOf(ledger, guess)
    if (lockout) return refused('too_many_guesses', lockout)

    const via = /^\d{6}$/.test(key) ? 'authenticator' : 'key'
    const code = via === 'key' ? spendIssued(ledger, operator, offer.planId, key) : spendCode(service, operator, key)
    const event = { subject: offer.planId, actor: operator.name, audited: true }
    if (code === 'key_wrong') {
      countDespiteRollback(service, () => addGuess(ledger, guess) && appendEvent(ledger, { ...event, type: 'key.guessed_wrong' }))
    }
    if (code) return refused(code)
    appendEvent(ledger, { ...event, type: 'key.spent', data: { via } })
    return { kind: 'spent', operator: operator.name, via }
  }, { durable: true })
}

/** The key is in the answer and nowhere else. */
export async function issueKey (service: Service, request: { operator: string, passphrase: string, planId: string }): Promise<IssuedKey> {
  const { name, role } = await signInByName(service, request.operator, request.passphrase)
  if (role !== 'approver') throw new Refusal('not_an_approver', `${name} is a viewer, and only an approver is given keys.`)
  return mint(service.ledger, name, request.planId)
}

/** A key of the demo's own operator, who has no passphrase. */
export function issueDemoKey ({ ledger, demo }: Service, planId: string): IssuedKey {
  if (!demo) throw new Refusal('forbidden', 'Outside the demo, a key takes an approver\'s name and passphrase.')
  saveOperator(ledger, { name: DEMO_OPERATOR, role: 'approver', demo: 1, passphraseHash: null, encryptedSeed: null, lastStep: 0 })
  return mint(ledger, DEMO_OPERATOR, planId)
}

function mint (ledger: Ledger, operator: string, planId: string): IssuedKey {
  const group = (): string => Array.from({ length: 5 }, () => KEY_CHARACTERS.charAt(randomInt(KEY_CHARACTERS.length))).join('')
  const key = Array.from({ length: 4 }, group).join('-')
  const issued = ledger.clock.now()
  const expires = issued + KEY_LIFE_MS
  const expiresAt = new Date(expires).toISOString()
  ledger.transaction(() => {
    saveKey(ledger, { digest: hash('sha256', normalised(key)), operator, planId, epoch: ledger.epoch(), issued, expires, spent: 0 })
    appendEvent(ledger, { type: 'key.issued', subject: planId, actor: operator, data: { expiresAt }, audited: true })
  })
  return { key, operator, planId, expiresAt }
}

function spendIssued (ledger: Ledger, operator: OperatorRow, planId: string, key: string): KeyRefusal | undefined {
  const row = keyWithDigest(ledger, hash('sha256', key))
  if (row?.operator !== operator.name) return 'key_wrong'
  if (row.spent) return 'key_spent'
  if (row.epoch !== ledger.epoch()) return 'key_void'
  if (row.planId !== planId) return 'key_other_plan'
  // A clock that was set back must not lengthen a key's life without bound.
  if (Math.abs(ledger.clock.now() - row.issued) >= row.expires - row.issued) return 'key_expired'
  saveKey(ledger, { ...row, spent: 1 })
  return undefined
}

function spendCode ({ home, ledger }: Service, operator: OperatorRow, code: string): KeyRefusal | undefined {
  const step = operator.encryptedSeed === null ? null : stepOfCode(home, operator.name, operator.encryptedSeed, code, ledger.clock.now())
  if (step === null) return 'key_wrong'
  if (step <= operator.lastStep) return 'key_spent'
  saveOperator(ledger, { ...operator, lastStep: step })
  return undefined
}

/** Transactions never await, so by the next microtask the one around this has ended. `count` must be safe to repeat. */
function countDespiteRollback (service: Service, count: () => void): void {
  const { ledger } = service
  const counts = unsettled.get(ledger) ?? new Set()
  unsettled.set(ledger, counts.add(count))
  count()
  service.detach(Promise.resolve().then(() => {
    ledger.transaction(count)
    counts.delete(count)
  }))
}

/** Takes out whatever is written as an issued key is, so that no model sees one that a person pastes. */
export const redactKeys = (text: string): string =>
  text.replace(new RegExp(`\\b[${KEY_CHARACTERS}]{5}(?:-[${KEY_CHARACTERS}]{5}){3}\\b`, 'g'), '‹redacted›')

const normalised = (key: string): string => key.replace(/[\s-]/g, '').toUpperCase()

const refused = (code: KeyRefusal, message = REFUSALS[code]): Spending => ({ kind: 'refused', code, message })
