import type { Evidence } from '../../production/model/evidence.ts'
import { distinct } from '../../production/model/plain.ts'
import { isUnfinished, type Header, type Receipt, type Ref } from '../../production/model/records.ts'
import { spanOf } from '../../production/read/session.ts'
import { levelOfHop } from '../../verifier/delivery.ts'
import { hopsOf, type Hop } from '../../verifier/hops.ts'
import { DELIVERIES, type Delivery } from '../../verifier/types.ts'
import { readEvidence, type Production } from '../productions.ts'
import type { Service } from '../service.ts'
import type { Verification } from './plan.ts'
import { settingsOf } from './server.ts'

/** How far one request, and all that followed from it, has got. */
export interface Arrival {
  ended: boolean
  /** The least among the operations reached. */
  delivery: Delivery
  /** The engine handed it over, and the destination's own records lack it. */
  absent: boolean
  why: string
  targets: string[]
  evidence: Ref[]
  requests: Header[]
}

const POLL_MS_MIN = 20
const POLL_MS_MAX = 1000
const HEADERS_MAX = 1000

/** Waits, for as long as the connection allows, until a request and what followed from it have ended. */
export async function awaitEnd (
  { clock }: Service, production: Production, sessionId: number, headerId: number, signal?: AbortSignal
): Promise<void> {
  let leftMs = settingsOf(production).confirmSeconds * 1000
  for (let pauseMs = POLL_MS_MIN; leftMs > 0 && !signal?.aborted; leftMs -= pauseMs, pauseMs = Math.min(pauseMs * 2, POLL_MS_MAX)) {
    const { rows } = await production.verifierSource.headers({ sessionIds: [sessionId], afterId: headerId - 1, limit: HEADERS_MAX })
    if (!following(rows, headerId).some(isUnfinished)) return
    await Promise.allSettled([clock.sleep(Math.min(pauseMs, leftMs), signal)])
  }
}

export async function arrivalAfter (production: Production, sessionId: number, headerId: number, signal?: AbortSignal): Promise<Arrival> {
  const { rows } = await production.verifierSource.headers({ sessionIds: [sessionId], afterId: headerId - 1, limit: HEADERS_MAX })
  const moving = following(rows, headerId).filter(isUnfinished)
  if (moving.length > 0) {
    const why =
      `Message ${moving[0]?.id} is still ${moving[0]?.status === 'delivered' ? 'being tried by' : 'waiting for'} ${moving[0]?.target}.`
    return { ended: false, delivery: 'unknown', absent: false, why, targets: [], evidence: moving.map(({ ref }) => ref), requests: [] }
  }
  const evidence = await readEvidence(production, { sessionId, id: null, window: null }, { reader: 'verifier', signal })
  const requests = following(evidence.session.headers.rows, headerId)
  const levels = await Promise.all(hopsOf(evidence).filter(hop => requests.includes(hop.header)).map(async hop => {
    const own = hop.id === null || hop.receipt?.id === hop.id
      ? hop.receipt
      : (await production.receipts([hop.item], hop.id, signal, spanOf([hop.header], evidence.gatheredAt))).rows[0]
    return levelOf(evidence, hop, own)
  }))
  const least = levels.toSorted((a, b) => DELIVERIES.indexOf(a.level) - DELIVERIES.indexOf(b.level))[0]
  return {
    ended: true,
    delivery: least?.level ?? (requests.length > 0 ? 'not-sent' : 'unknown'),
    absent: levels.some(({ absent }) => absent),
    why: levels.map(({ item, why }) => `${item}: ${why}`).join(' ') || `Message ${headerId} reached no operation.`,
    targets: distinct(levels.filter(({ level }) => level !== 'not-sent' && level !== 'refused').map(({ item }) => item)),
    evidence: distinct([`header:${headerId}`, ...levels.flatMap(({ evidence }) => evidence)]),
    requests
  }
}

/** Only an acknowledgement that names the message, or a receipt, verifies. A destination may be slow to enter one in its records. */
export function verificationOf ({ ended, delivery, absent, why, targets, evidence }: Arrival): Verification {
  const passed = delivery === 'received' || delivery === 'acknowledged' ? 'verified' : absent ? 'watching' : 'unconfirmed'
  const state = !ended ? 'watching' : DELIVERIES.indexOf(delivery) < DELIVERIES.indexOf('recorded-hop-only') ? 'failed' : passed
  return { state, why, targets, evidence }
}

/** The request itself, and the later ones of its session that items which it reached have made. */
function following (headers: Header[], headerId: number): Header[] {
  const chain: Header[] = []
  for (const header of headers.filter(({ type, target }) => type === 'request' && target !== 'Ens.Alert')) {
    if (header.id === headerId || chain.some(({ target }) => target === header.source)) chain.push(header)
  }
  return chain
}

/** A receipt may be about an earlier copy, so it does not outrank this copy's own refusal, nor an old rejection its acceptance. */
function levelOf (evidence: Evidence, hop: Hop, receipt: Receipt | undefined) {
  const own = { ...levelOfHop(evidence, hop), item: hop.item, absent: false }
  if (!receipt || own.level === 'refused' || own.level === 'not-sent') return own
  const by = (level: Delivery, why: string) => ({ ...own, level, why, evidence: [...own.evidence, receipt.ref] })
  if (receipt.status === 'held') return by('received', 'By its own records, the destination holds it.')
  if (receipt.status === 'rejected' && (receipt.time ?? hop.header.created) >= hop.header.created) {
    return by('refused', 'By its own records, the destination rejected it.')
  }
  return receipt.status === 'unknown' ? own : { ...by(own.level, `${own.why} The destination's own records do not hold it.`), absent: true }
}
