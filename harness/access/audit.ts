import { createReadStream, existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { z } from 'zod'
import { InputError } from '../../production/model/input-error.ts'
import type { Job } from '../background.ts'
import { timeOf } from '../clock.ts'
import { chainHead, linkHash, type LedgerEvent } from '../ledger/events.ts'
import type { Ledger } from '../ledger/ledger.ts'
import type { Service } from '../service.ts'
import { fingerprintOf, ownFingerprint, signatureHolds, signed, signedFields } from './signature.ts'

type Home = Pick<Service, 'home' | 'ledger'>

const PAGE_ROWS = 1000
const PROBLEMS = {
  head_missing: 'The signed head is missing or unreadable.',
  head_altered: 'The signature of the head does not hold.',
  wrong_signer: 'The head was signed by another key.',
  chain_broken: 'An event was edited, or the one before it was removed.',
  truncated: 'Events that were signed for are gone from the end.',
  rewritten: 'The chain is not the one that was signed: events were changed and their hashes recomputed.',
  unsigned_events: 'Events were added after the signed head.'
}

export interface AuditCheck {
  intact: boolean
  /** How many events were read and found linked. */
  events: number
  head: { count: number, hash: string, signedAt: string, signer: string } | null
  problem: { code: keyof typeof PROBLEMS, message: string, eventId?: number } | null
}

const headSchema = z.strictObject({
  format: z.literal('isaiah-audit'),
  version: z.literal(1),
  count: z.int(),
  eventId: z.int(),
  hash: z.string(),
  signedAt: z.string(),
  ...signedFields
})
type Head = z.output<typeof headSchema>

export const auditJob: Job = { name: 'audit-head', everyMs: 5000, run: service => signHead(service) }

/**
 * Moves the signed head to the newest audited event. It is kept beside the ledger, so that cutting the ledger short cannot take it along,
 * and it moves only along an unbroken chain, so that signing again never covers a loss.
 */
export function signHead ({ home, ledger }: Home): void {
  if (chainHead(ledger) === (readHead(home)?.hash ?? '')) return
  // The events must be on the disk before a head that names them is.
  ledger.db.exec('PRAGMA wal_checkpoint(PASSIVE)')
  ledger.transaction(() => {
    const head = readHead(home)
    const own = signerOf(home)
    if (own !== null && headProblem(head, own)) return
    let { count, eventId, hash } = own !== null && head ? head : { count: 0, eventId: 0, hash: '' }
    if (eventId > 0 && ledger.get('SELECT 1 FROM events WHERE id = ? AND hash = ?', eventId, hash) === undefined) return
    for (const event of auditedEvents(ledger, eventId)) {
      if (event.hash !== linkHash(hash, event)) return
      [count, eventId, hash] = [count + 1, event.id, event.hash]
    }
    if (own === null) writeFileSync(`${headFile(home)}.new`, '', { mode: 0o600, flush: true })
    const moved = signed(home, 'audit', { format: 'isaiah-audit', version: 1, count, eventId, hash, signedAt: timeOf(ledger.clock) })
    writeFileSync(`${headFile(home)}.new`, `${JSON.stringify(moved)}\n`, { mode: 0o600, flush: true })
    renameSync(`${headFile(home)}.new`, headFile(home))
  })
}

export async function checkAudit (service: Home): Promise<AuditCheck> {
  signHead(service)
  const own = ownFingerprint(service.home, 'audit')
  if (own === null && chainHead(service.ledger) === '') return { intact: true, events: 0, head: null, problem: null }
  return await checkChain(readHead(service.home), own ?? '', auditedEvents(service.ledger, 0), { mayGrow: true })
}

/** JSON lines: the signed head, then the events that it covers. A broken chain is exported whole, as it is. */
export async function * exportAudit (service: Home): AsyncGenerator<string> {
  const { intact, head: checked } = await checkAudit(service)
  if (intact && checked === null) throw new InputError('Nothing has been audited yet.')
  const head = readHead(service.home)
  yield `${JSON.stringify(head ?? null)}\n`
  for (const event of auditedEvents(service.ledger, 0)) {
    if (intact && head && event.id > head.eventId) return
    yield `${JSON.stringify(event)}\n`
  }
}

export async function checkAuditExport (file: string, signer?: string): Promise<AuditCheck> {
  using input = createInterface({ input: createReadStream(file), crlfDelay: Infinity })
  const lines = input[Symbol.asyncIterator]()
  const head = headSchema.safeParse(parsed(((await lines.next()).value ?? '').replace(/^\uFEFF/, ''))).data
  if (!head) throw new InputError(`${file}, line 1: not the signed head of an audit export, version 1.`)
  async function * events (): AsyncGenerator<LedgerEvent> {
    for await (const line of lines) if (line !== '') yield { ...parsed(line) as LedgerEvent }
  }
  return await checkChain(head, signer ?? fingerprintOf(head.publicKey), events(), { mayGrow: false })
}

async function checkChain (
  head: Head | undefined, signer: string, events: Iterable<LedgerEvent> | AsyncIterable<LedgerEvent>, { mayGrow }: { mayGrow: boolean }
): Promise<AuditCheck> {
  let count = 0
  const result = (code?: keyof typeof PROBLEMS, eventId?: number): AuditCheck => ({
    intact: code === undefined,
    events: count,
    head: head ? { count: head.count, hash: head.hash, signedAt: head.signedAt, signer: fingerprintOf(head.publicKey) } : null,
    problem: code ? { code, message: PROBLEMS[code], eventId } : null
  })
  let hash = ''
  for await (const event of events) {
    if (event.hash !== linkHash(hash, event)) return result('chain_broken', event.id)
    hash = event.hash
    count++
    if (count === head?.count && hash !== head.hash) return result('rewritten')
  }
  if (head && count < head.count) return result('truncated')
  return result(headProblem(head, signer) ?? (head && count > head.count && !mayGrow ? 'unsigned_events' : undefined))
}

function headProblem (head: Head | undefined, signer: string): keyof typeof PROBLEMS | undefined {
  if (!head) return 'head_missing'
  if (!signatureHolds(head)) return 'head_altered'
  return fingerprintOf(head.publicKey) === signer ? undefined : 'wrong_signer'
}

function * auditedEvents (ledger: Ledger, afterId: number): Generator<LedgerEvent> {
  for (let last = afterId; ;) {
    const rows = ledger.all<Omit<LedgerEvent, 'data'> & { data: string }>(
      'SELECT * FROM events WHERE hash IS NOT NULL AND id > ? ORDER BY id LIMIT ?', last, PAGE_ROWS)
    for (const row of rows) {
      last = row.id
      yield { ...row, data: parsed(row.data) as LedgerEvent['data'] }
    }
    if (rows.length < PAGE_ROWS) return
  }
}

/** Null until a head has been signed. A draft with no head is a first signing that was cut off after it had made the key. */
const signerOf = (home: string): string | null =>
  !existsSync(headFile(home)) && existsSync(`${headFile(home)}.new`) ? null : ownFingerprint(home, 'audit')

const headFile = (home: string): string => join(home, 'audit-head.json')

const readHead = (home: string): Head | undefined =>
  existsSync(headFile(home)) ? headSchema.safeParse(parsed(readFileSync(headFile(home), 'utf8'))).data : undefined

/** Damaged JSON is one more way to break the chain, and is reported as that. */
function parsed (json: string): unknown {
  try {
    return JSON.parse(json)
  } catch {
    return null
  }
}
