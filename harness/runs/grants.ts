import { randomBytes } from 'node:crypto'
import type { Origin } from '../../production/model/evidence.ts'
import { InputError } from '../../production/model/input-error.ts'
import type { Header } from '../../production/model/records.ts'
import type { Source } from '../../production/read/source.ts'
import { timeOf } from '../clock.ts'
import { digestOf } from '../digest.ts'
import { appendEvent } from '../ledger/events.ts'
import type { Ledger, Schema } from '../ledger/ledger.ts'
import type { Production } from '../productions.ts'
import { Refusal } from '../refusal.ts'
import type { Service } from '../service.ts'

/** An operator's leave to trace one session. A session's number alone is reused by other servers and after a restore, so it binds more. */
export interface Grant extends Pick<Origin, 'instance' | 'namespace' | 'production'> {
  grantId: string
  connection: string
  session: number
  /** A digest of what never changes in the session's first header. */
  firstHeader: string
  grantedBy: string
  grantedAt: string
  expiresAt: string | null
  revokedBy: string | null
  revokedAt: string | null
  status: 'active' | 'expired' | 'revoked'
}

export const grantsSchema: Schema = {
  name: 'grants',
  migrations: [`
    CREATE TABLE grants (
      grantId TEXT PRIMARY KEY, connection TEXT NOT NULL, instance TEXT NOT NULL, namespace TEXT NOT NULL, production TEXT NOT NULL,
      session INTEGER NOT NULL, firstHeader TEXT NOT NULL, grantedBy TEXT NOT NULL, grantedAt TEXT NOT NULL, expiresAt TEXT,
      revokedBy TEXT, revokedAt TEXT
    ) STRICT;
    CREATE INDEX grants_session ON grants (session);
  `]
}

interface Terms { session: number, hours?: number }

const HOUR_MS = 60 * 60_000
const GRANTS = "SELECT *, CASE WHEN revokedAt IS NOT NULL THEN 'revoked' WHEN expiresAt <= ? THEN 'expired' ELSE 'active' END AS status FROM grants"

/** It takes the place of any earlier grant of that session, so that one revocation is always enough. */
export async function giveGrant (
  { ledger, clock }: Service, { name: connection, source }: Production, { session, hours }: Terms, actor: string
): Promise<Grant> {
  const [{ instance, namespace, production }, first] = await Promise.all([source.origin(), readFirstHeader(source, session)])
  if (!first) throw new Refusal('not_found', `${connection} has no header ${session}. It may have been purged.`)
  if (first.sessionId !== session) throw new InputError(`Header ${session} begins no session. It belongs to session ${first.sessionId}.`)
  const grantId = `grant-${randomBytes(6).toString('hex')}`
  const expiresAt = hours === undefined ? null : new Date(clock.now() + hours * HOUR_MS).toISOString()
  return ledger.transaction(() => {
    for (const earlier of activeGrants(ledger, session, connection)) revokeGrant(ledger, earlier.grantId, actor)
    ledger.run('INSERT INTO grants VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)',
      grantId, connection, instance, namespace, production, session, digestOfHeader(first), actor, timeOf(clock), expiresAt)
    appendEvent(ledger, { type: 'grant.given', subject: grantId, actor, data: { connection, session, expiresAt }, audited: true })
    return loadGrant(ledger, grantId)
  })
}

export function revokeGrant (ledger: Ledger, grantId: string, actor: string): Grant {
  return ledger.transaction(() => {
    const { changes } = ledger.run(
      'UPDATE grants SET revokedBy = ?, revokedAt = ? WHERE grantId = ? AND revokedAt IS NULL', actor, timeOf(ledger.clock), grantId)
    if (changes > 0) appendEvent(ledger, { type: 'grant.revoked', subject: grantId, actor, audited: true })
    return loadGrant(ledger, grantId)
  })
}

/** Newest first. */
export const listGrants = (ledger: Ledger, session?: number): Grant[] =>
  ledger.all<Grant>(`${GRANTS} WHERE session = coalesce(?, session) ORDER BY rowid DESC`, timeOf(ledger.clock), session ?? null)

function loadGrant (ledger: Ledger, grantId: string): Grant {
  const grant = ledger.get<Grant>(`${GRANTS} WHERE grantId = ?`, timeOf(ledger.clock), grantId)
  if (!grant) throw new Refusal('not_found', 'There is no grant with that id. "isaiah grant list" shows them.')
  return grant
}

export const activeGrants = (ledger: Ledger, session: number, connection?: string): Grant[] =>
  listGrants(ledger, session).filter(grant => grant.status === 'active' && grant.connection === (connection ?? grant.connection))

/** Gives the grants that the demo comes with, each once: one that was revoked stays revoked. */
export async function giveDemoGrants (service: Service, session?: number): Promise<void> {
  for (const grant of service.demo?.grants ?? []) {
    const given = listGrants(service.ledger, grant.session).some(each => each.connection === grant.connection)
    if (given || grant.session !== (session ?? grant.session)) continue
    await giveGrant(service, await service.productions.open(grant.connection), grant, 'demo')
  }
}

/** Refuses unless the grant stands and this source is what it was given for. It reads the first header only, and that last. */
export async function honourGrant (ledger: Ledger, grantId: string, source: Source): Promise<void> {
  const grant = loadGrant(ledger, grantId)
  if (grant.status !== 'active') throw new Refusal('not_granted', `The grant for session ${grant.session} is ${grant.status}.`)
  const origin = await source.origin()
  const other = (['instance', 'namespace', 'production'] as const).find(part => origin[part] !== grant[part])
  if (other) throw new Refusal('grant_mismatch', `${grant.connection} now leads to another ${other} than the one that was granted. Ask for a new grant.`)
  const first = await readFirstHeader(source, grant.session)
  if (!first) throw new Refusal('grant_mismatch', `The first header of session ${grant.session} is gone. It may have been purged.`)
  if (digestOfHeader(first) !== grant.firstHeader) {
    throw new Refusal('grant_mismatch', `Session ${grant.session} now begins with another message than the one that was granted. Ask for a new grant.`)
  }
}

const readFirstHeader = async (source: Source, session: number): Promise<Header | undefined> =>
  (await source.headers({ ids: [session], limit: 1 })).rows[0]

/** Its target is left out, since resubmitting a header can change that. */
const digestOfHeader = ({ id, sessionId, created, source, bodyClass, bodyId }: Header): string =>
  digestOf({ id, sessionId, created, source, bodyClass, bodyId })
