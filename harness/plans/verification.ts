import { distinct } from '../../production/model/plain.ts'
import { isUnfinished, type Header } from '../../production/model/records.ts'
import { Replay, type Change } from '../../production/model/replay.ts'
import { messageOf } from '../../production/read/replay.ts'
import { withBodies } from '../../production/read/replay-requests.ts'
import type { Write } from '../../production/write/types.ts'
import { listed } from '../../verifier/truth.ts'
import { hasEvidence, loadEvidence } from '../runs/store.ts'
import { arrivalAfter, awaitEnd, verificationOf } from './arrival.ts'
import type { Applying } from './dispatch.ts'
import { sends } from './message-steps.ts'
import type { Verification } from './plan.ts'
import { sendCopy } from './sandbox-trace.ts'
import { compare, type Comparison } from './trial.ts'

const PAGE_ROWS = 500
const PAGES_PER_LOOK = 20
/** The state of a set is that of its worst message. */
const WORST_FIRST = ['failed', 'watching', 'unconfirmed', 'verified'] as const

const said = (state: Verification['state'], why: string): Verification => ({ state, why, targets: [], evidence: [] })

/** Verifies a plan whose writes have all just been made. Only on the sandbox is a message sent for the purpose. */
export async function verifyNow (applying: Applying, signal: AbortSignal): Promise<void> {
  const { service, production, record: { plan }, outcome } = applying
  if (plan.steps[0]?.write.kind === 'message') {
    outcome.verification ??= said('verified', 'The new status was read back.')
    return
  }
  await startWatching(applying)
  const message = plan.replay?.message
  if (!message || message.was.join() === message.would.join() || plan.runId === null || !hasEvidence(service.ledger, plan.runId)) return
  const sessionId = await sendCopy(production, { evidence: loadEvidence(service.ledger, plan.runId), message })
  if (sessionId === null) return
  await awaitEnd(service, production, sessionId, sessionId, signal)
  await lookAgain(applying)
}

/** From now on, the first message that the change bears on decides. */
export async function startWatching ({ production, record: { plan }, outcome }: Applying): Promise<void> {
  const { write } = plan.steps[0]!
  const [newest] = (await production.verifierSource.headers({ newestFirst: true, limit: 1 })).rows
  outcome.afterHeaderId = newest?.id ?? 0
  outcome.verification = write.kind === 'production' || (write.kind === 'item' && write.action === 'disable')
    ? said('verified', 'The new state was read back.')
    : said('watching', 'It was read back. The next real message that it bears on will show whether it works.')
  if (write.kind !== 'credential') return
  outcome.verification = write.action === 'delete'
    ? said('verified', 'The credential is gone.')
    : said('unconfirmed', 'The user name was read back. A password never is. Restart the items that use it, and watch their next message.')
}

/** Brings the outcome's verification up to date, without saving it. */
export async function lookAgain (applying: Applying): Promise<void> {
  const { production, record: { plan }, outcome } = applying
  const { write } = plan.steps[0]!
  if (write.kind === 'message') return await verifySends(applying)
  if (outcome.afterHeaderId === null) await startWatching(applying)
  if (outcome.verification?.state !== 'watching') return
  const comparison = await compare(production.verifierSource, write)
  const routes = comparison && (write.kind !== 'setting' || comparison.routers.includes(write.item))
  outcome.verification = await (routes ? nextRouted(applying, comparison, write) : nextThrough(applying, write)) ?? outcome.verification
}

export async function verifySends (applying: Applying): Promise<void> {
  const { outcome, record: { plan } } = applying
  outcome.verification = null
  for (const [index, { write }] of plan.steps.entries()) {
    if (outcome.steps[index]?.state !== 'done') return
    if (write.kind === 'message' && sends(write)) await verifySend(applying, index)
  }
  outcome.verification ??= said('verified', 'The new status was read back.')
}

/** Reads how far one resend has got, and adds that to the plan's verification. */
export async function verifySend ({ production, record: { plan }, outcome }: Applying, index: number): Promise<Verification> {
  const [{ write }, step] = [plan.steps[index]!, outcome.steps[index]!]
  const arrival = await arrivalAfter(production, write.kind === 'message' ? write.sessionId : 0, step.headerId ?? 0)
  Object.assign(step, { delivery: arrival.delivery, message: arrival.why })
  const own = verificationOf(arrival)
  const earlier = outcome.verification ?? own
  const worst = WORST_FIRST.indexOf(own.state) <= WORST_FIRST.indexOf(earlier.state) ? own : earlier
  outcome.verification =
    { ...worst, targets: distinct([...earlier.targets, ...own.targets]), evidence: distinct([...earlier.evidence, ...own.evidence]) }
  return own
}

/** Looks for the next message that the change routes differently, and at where the engine really sent it. */
async function nextRouted (
  applying: Applying, { current, candidate, routers }: Comparison, write: Write
): Promise<Verification | undefined> {
  const { production: { verifierSource: source }, record: { plan }, outcome } = applying
  if (routers.length === 0) return said('unconfirmed', 'It was read back. No router that isaiah can evaluate uses it.')
  const replays = new Map(routers.map(router => [router, new Replay({ router, current, candidate })]))
  const { utcOffsetMinutes } = await source.origin()
  // A table that only transformations read alters no route, so a delivery is all that there is to see.
  const unevaluated = write.kind !== 'rule' && plan.replay?.changed === 0
  for (let page = 0; page < PAGES_PER_LOOK; page++) {
    const { rows, gap } =
      await source.headers({ targets: routers, requestsOnly: true, afterId: outcome.afterHeaderId ?? 0, limit: PAGE_ROWS })
    for (const { header, body } of await withBodies(source, rows.filter(metDeployedRule))) {
      const effect = typeof body === 'string'
        ? undefined
        : replays.get(header.target)?.add(header.ref, messageOf(header, body, utcOffsetMinutes)).effect
      if (effect?.kind === 'changed') return await judgeRoute(applying, header, effect)
      if (effect?.kind === 'uncertain' && unevaluated) {
        const seen = await judgeDelivery(applying, header)
        return seen.state === 'watching'
          ? seen
          : { ...seen, state: 'unconfirmed', why: `${seen.why} Whether the change bore on it is not evaluated: ${effect.reason}.` }
      }
      outcome.afterHeaderId = header.id
    }
    if (gap !== 'cut') break
  }
  return undefined
}

const metDeployedRule = ({ description }: Header): boolean => !description.startsWith('Trial of a candidate')

async function judgeRoute ({ production }: Applying, header: Header, { gained, lost }: Change): Promise<Verification> {
  const arrival = await arrivalAfter(production, header.sessionId, header.id)
  const seen = verificationOf(arrival)
  if (!arrival.ended) return seen
  const went = arrival.requests.filter(({ source }) => source === header.target).map(({ target }) => target)
  const route = `Message ${header.id} went from ${header.target} to ${listed(distinct(went))}`
  const wrong = gained.some(target => !went.includes(target)) || (gained.length === 0 && lost.some(target => went.includes(target)))
  if (wrong) {
    return { ...seen, state: 'failed', why: `${route}. By the change it should have gained ${listed(gained)} and lost ${listed(lost)}.` }
  }
  if (gained.length === 0) return { ...seen, state: 'verified', why: `${route}, and no longer to ${listed(lost)}.` }
  const extra = lost.filter(target => went.includes(target))
  if (extra.length > 0) {
    return { ...seen, state: 'failed', why: `${route}, and by the change should not have gone to ${listed(extra)}. ${seen.why}` }
  }
  return { ...seen, why: `${route}. ${seen.why}` }
}

/** For an item that was changed, enabled or restarted: the next message to it, or from it. */
async function nextThrough (applying: Applying, write: Write): Promise<Verification | undefined> {
  if (!('item' in write)) return undefined
  const page = { requestsOnly: true, afterId: applying.outcome.afterHeaderId ?? 0, limit: 1 }
  const reads = await Promise.all([{ targets: [write.item] }, { sources: [write.item] }].map(filter =>
    applying.production.verifierSource.headers({ ...page, ...filter })))
  const header = reads.flatMap(({ rows }) => rows).find(({ target }) => target !== 'Ens.Alert')
  return header && (isUnfinished(header) ? undefined : await judgeDelivery(applying, header))
}

async function judgeDelivery ({ production }: Applying, header: Header): Promise<Verification> {
  const seen = verificationOf(await arrivalAfter(production, header.sessionId, header.id))
  return { ...seen, why: `The next message through it was ${header.id}. ${seen.why}` }
}
