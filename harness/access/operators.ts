import { InputError } from '../../production/model/input-error.ts'
import { appendEvent } from '../ledger/events.ts'
import type { Ledger } from '../ledger/ledger.ts'
import { Refusal } from '../refusal.ts'
import type { Service } from '../service.ts'
import { newAuthenticator } from './authenticator.ts'
import { lockoutOf, newGuess } from './guesses.ts'
import { hashPassphrase, passphraseMatches } from './passphrase.ts'
import type { Identity, Role } from './sign-in.ts'
import { addGuess, allOperators, deleteGuess, deleteOperator, operatorNamed, saveOperator, type OperatorRow } from './store.ts'

export type Access = Pick<Service, 'home' | 'ledger' | 'demo'>

export interface Credentials { name: string, passphrase: string }

export interface Operator extends Identity { demo: boolean, authenticator: boolean }

/** What is left out stays as it is. `authenticator: true` makes a new seed. */
export interface OperatorChange { name: string, role?: Role, passphrase?: string, authenticator?: boolean, approver?: Credentials }

/** Needs no passphrase, and can approve only on the sandbox. */
export const DEMO_OPERATOR = 'demo'

/** The audit gives these names to others. */
const RESERVED_NAMES = /^(?:demo|owner|policy|service|isaiah)$/i

/** Tries wait for each other, which bounds scrypt's memory and keeps right passphrases that arrive together from counting as guesses. */
let lastTry: Promise<unknown> = Promise.resolve()

export function signInByName (service: Access, name: string, passphrase: string): Promise<Identity> {
  const thisTry = lastTry.then(() => tryPassphrase(service, name, passphrase))
  lastTry = Promise.allSettled([thisTry])
  return thisTry
}

/** Adds or changes an operator. The first needs nobody's word; so does one made for the demo. */
export async function enrolOperator (service: Access, change: OperatorChange): Promise<Operator & { authenticatorUri: string | null }> {
  const { ledger } = service
  if (!/^[A-Za-z0-9][\w.@-]{0,63}$/.test(change.name) || RESERVED_NAMES.test(change.name)) {
    throw new InputError('A name is up to 64 letters, digits and . _ @ -, and is not demo, owner, policy, service or isaiah.')
  }
  const newHash = change.passphrase === undefined ? undefined : await hashPassphrase(change.passphrase)
  return await asApprover(service, change.approver, actor => {
    const earlier = operatorToChange(service, change.name)
    const name = earlier?.name ?? change.name
    const passphraseHash = newHash ?? earlier?.passphraseHash
    if (!passphraseHash) throw new InputError(`There is no operator ${name} yet, and a new one needs a passphrase.`)
    const authenticator = change.authenticator ? newAuthenticator(service.home, name) : undefined
    const row: OperatorRow = {
      name,
      role: change.role ?? earlier?.role ?? (needsApprover(service) ? 'viewer' : 'approver'),
      demo: service.demo ? 1 : 0,
      passphraseHash,
      encryptedSeed: change.authenticator === undefined ? earlier?.encryptedSeed ?? null : authenticator?.encryptedSeed ?? null,
      lastStep: earlier?.lastStep ?? 0
    }
    deleteOperator(ledger, operatorNamed(ledger, name)?.name ?? name)
    saveOperator(ledger, row)
    requireAnApproverLeft(service)
    const { role, demo, authenticator: hasAuthenticator } = describe(row)
    const data = { role, demo, authenticator: hasAuthenticator, newPassphrase: newHash !== undefined }
    appendEvent(ledger, { type: earlier ? 'operator.changed' : 'operator.added', subject: name, actor: actor ?? name, data, audited: true })
    return { ...describe(row), authenticatorUri: authenticator?.uri ?? null }
  })
}

export async function removeOperator (service: Access, name: string, approver?: Credentials): Promise<Operator> {
  return await asApprover(service, approver, actor => {
    const row = operatorToChange(service, name)
    if (!row) throw new Refusal('not_found', 'There is no operator of that name. "isaiah operator list" shows them.')
    deleteOperator(service.ledger, row.name)
    requireAnApproverLeft(service)
    appendEvent(service.ledger, { type: 'operator.removed', subject: row.name, actor: actor ?? DEMO_OPERATOR, audited: true })
    return describe(row)
  })
}

export const listOperators = ({ ledger, demo }: Access): Operator[] => allOperators(ledger).filter(row => demo || !row.demo).map(describe)

/** Whether a change to operators takes an approver's passphrase. */
export const needsApprover = ({ ledger, demo }: Access): boolean => !demo && hasApprover(ledger)

/** Does `work` in a transaction, given the approver's name, or null where none is needed. */
export async function asApprover<T> (service: Access, approver: Credentials | undefined, work: (actor: string | null) => T): Promise<T> {
  const signedIn = approver && needsApprover(service) ? await signInByName(service, approver.name, approver.passphrase) : undefined
  return service.ledger.transaction(() => {
    // Read again under the lock: two first operators may be racing, or the approver may just have been removed.
    if (needsApprover(service) && (!signedIn || operatorNamed(service.ledger, signedIn.name)?.role !== 'approver')) {
      throw new Refusal('approver_needed', 'This takes the name and passphrase of an existing approver.')
    }
    return work(signedIn?.name ?? null)
  }, { durable: true })
}

async function tryPassphrase ({ ledger, demo }: Access, name: string, passphrase: string): Promise<Identity> {
  const guess = newGuess(ledger, 'passphrase', name)
  // It counts as wrong until shown right, so killing the process halfway buys no free guess.
  ledger.transaction(() => {
    const lockout = lockoutOf(ledger, guess)
    if (lockout) throw new Refusal('too_many_guesses', lockout)
    addGuess(ledger, guess)
  })
  const found = operatorNamed(ledger, name)
  const operator = found?.demo && !demo ? undefined : found
  const matches = await passphraseMatches(passphrase, operator?.passphraseHash ?? null)
  const current = operatorNamed(ledger, name)
  if (!matches || !current || current.passphraseHash !== operator?.passphraseHash) {
    if (operator) appendEvent(ledger, { type: 'operator.passphrase_refused', subject: operator.name, actor: operator.name, audited: true })
    throw new Refusal('wrong_passphrase', 'That name and passphrase do not match.')
  }
  deleteGuess(ledger, guess.id)
  return { name: current.name, role: current.role }
}

/** Outside the demo, the demo's operators do not exist; inside it, the site's cannot be touched. */
function operatorToChange ({ ledger, demo }: Access, name: string): OperatorRow | undefined {
  const row = operatorNamed(ledger, name)
  if (row && demo && !row.demo) throw new Refusal('forbidden', `${row.name} is an operator of this site, whom the demo cannot change.`)
  return row?.demo && !demo ? undefined : row
}

function requireAnApproverLeft ({ ledger, demo }: Access): void {
  if (!demo && !hasApprover(ledger)) throw new Refusal('last_approver', 'That would leave no approver. Add one first.')
}

const hasApprover = (ledger: Ledger): boolean => allOperators(ledger).some(row => !row.demo && row.role === 'approver')

const describe = ({ name, role, demo, encryptedSeed }: OperatorRow): Operator =>
  ({ name, role, demo: demo === 1, authenticator: encryptedSeed !== null })
