import type { Evidence } from '../../production/model/evidence.ts'
import { identityOf } from '../../production/model/identity.ts'
import { distinct } from '../../production/model/plain.ts'
import { isUnfinished, type Body, type Header, type Receipt } from '../../production/model/records.ts'
import { isTrial } from '../../production/model/replay.ts'
import { parseReturnValue } from '../../production/model/rules/rule-log.ts'
import type { Truth } from '../../production/model/rules/types.ts'
import { answerOf, isTrouble, mayHaveLanded, withError } from '../../verifier/answer.ts'
import { levelOfHop } from '../../verifier/delivery.ts'
import { hopsTo, receiptOf, type Hop } from '../../verifier/hops.ts'
import { namesakes, requestsOf } from '../../verifier/resend.ts'
import { bodyOf, isResend, relatedInbound, sessionOf } from '../../verifier/session.ts'
import { check, found, listed, not, type Cited } from '../../verifier/truth.ts'
import type { Risk } from './change.ts'
import type { ResendCheck } from './plan.ts'

export interface Resend {
  header: Header
  target: string
  /** The whole body as it is, and as it would be sent. */
  body: Body
  edited: Body | null
  /** The operations that it would reach. Null when the route from `target` cannot be evaluated. */
  ends: string[] | null
  /** Sessions that the same plan sends again, in their original order. */
  companions: number[]
  hoursMax: number
}

const SEARCH_INCOMPLETE = 'The messages for the same patient or order could not all be read. ' +
  'A search table, or for your own classes a messageKinds entry, lets isaiah find them.'

/** The questions to ask before any resend. A check that is unknown has failed. */
export function resendChecks (evidence: Evidence, resend: Resend): ResendCheck[] {
  const ends = resend.ends ?? []
  return [
    ...ends.flatMap(end => [...copyChecks(evidence, resend, end), ...orderChecks(evidence, resend, end)]),
    inFlight(evidence, resend),
    age(evidence, resend),
    reach(evidence, resend),
    repair(evidence, resend),
    identity(evidence, resend),
    ...ends.map(end => cause(evidence, resend, end))
  ]
}

export const failed = (checks: ResendCheck[]): ResendCheck[] => checks.filter(({ outcome }) => outcome !== 'holds')

const about = (risk: Risk, claim: string, truth: Truth, cited: Cited[], details: Parameters<typeof check>[3]): ResendCheck =>
  ({ risk, ...check(claim, truth, cited, details) })

const numbers = (headers: Header[]): string => listed(headers.map(({ id }) => String(id)))

/** A session may carry several messages to one target. A resend under an id of its own may be an edited copy of this one. */
function copiesTo (evidence: Evidence, { header, body }: Resend, end: string): Hop[] {
  const { id } = identityOf(body, evidence.intent.messageKinds)
  const hops = hopsTo(evidence, end)
  if (header.target !== end || id === null) return hops
  const originals = isResend(header) ? [] : hops.filter(hop => !isResend(hop.header)).map(hop => hop.id)
  return hops.filter(hop => hop.id === null || hop.id === id || (isResend(hop.header) && !originals.includes(hop.id)))
}

/** Whether the destination's own records show that this request left nothing there. A rejection may be that of an earlier copy. */
function clears (receipt: Receipt | undefined, { created }: Header): boolean {
  if (receipt === undefined || receipt.via === 'person') return false
  if (receipt.status !== 'rejected') return receipt.status === 'absent'
  return receipt.time === null ? receipt.via !== 'table' : receipt.time >= created
}

/** The requests to `end` of other sessions that entered with this message's id. */
function twinsTo (evidence: Evidence, end: string): Header[] {
  const own = sessionOf(evidence).identity
  return relatedInbound(evidence).filter(inbound => {
    const body = bodyOf(evidence, inbound)
    const theirs = body && identityOf(body, evidence.intent.messageKinds)
    return theirs?.id !== null && theirs?.id === own?.id && theirs?.sender === own?.sender
  }).flatMap(inbound => requestsOf(evidence, inbound)).filter(({ target }) => target === end)
}

/** Another session's failed request that may have arrived all the same. */
function inDoubt ({ related }: Evidence, request: Header): boolean {
  if (request.status === 'completed' || isUnfinished(request)) return false
  const rows = related.logs.rows.filter(row => row.sessionId === request.sessionId && row.item === request.target && isTrouble(row))
  const answers = rows.map(withError).map(row => answerOf(row.error, null, row)).filter(({ kind }) => kind !== 'other')
  return answers.length === 0 || answers.some(mayHaveLanded)
}

function copyChecks (evidence: Evidence, resend: Resend, end: string): ResendCheck[] {
  const receipt = receiptOf(evidence, end)
  const copies = copiesTo(evidence, resend, end).filter(hop => !isUnfinished(hop.header))
  const twins = twinsTo(evidence, end)
  const at = (...levels: string[]): Header[] =>
    copies.filter(hop => levels.includes(levelOfHop(evidence, hop).level)).map(hop => hop.header)
  // A receipt speaks of one id, and says nothing of a copy that went out under another.
  const unasked = copies.filter(({ id }) => id !== null && id !== receipt?.id).map(hop => hop.header)
  const open = (header: Header): boolean => unasked.includes(header) || !clears(receipt, header)
  // A destination may enter a message in its records some time after it has taken it, so absence does not outrank Completed.
  const arrived = [...at('acknowledged', 'recorded-hop-only'), ...twins.filter(({ status }) => status === 'completed')]
    .filter(header => open(header) || receipt?.status === 'absent')
  const resent = arrived.filter(isResend)
  const doubtful = [...at('unknown'), ...twins.filter(twin => inDoubt(evidence, twin))].filter(open)
  const held = receipt?.status === 'held'
  const lacking = receipt?.status === 'absent' ? ' The destination\'s records lack it, but they may be behind: ask its owner.' : ''
  return [
    about('duplicate', `It has not arrived through ${end}.`, not(found(held || arrived.length > 0, sessionOf(evidence).headersWhole)),
      [held ? receipt : null, ...arrived], {
        fails: held ? 'The destination\'s own records hold it.' : `${end} completed it as message ${numbers(arrived)}.${lacking}`,
        unknown: 'Some headers of its session are missing.'
      }),
    about('already-resent', `Nobody has sent it through ${end} again.`, resent.length === 0, resent,
      { fails: `It was resent as message ${numbers(resent)}.` }),
    about('unknown-outcome', `Every try of ${end} is known not to have arrived.`, doubtful.length === 0 || null,
      doubtful.length > 0 ? doubtful : [receipt], {
        unknown: `Message ${numbers(doubtful)} may have arrived without an answer. ${held ? 'It did.' : 'Only a probe that shows it absent clears that.'}`
      })
  ]
}

function orderChecks (evidence: Evidence, { companions }: Resend, end: string): ResendCheck[] {
  const { related, scope } = evidence
  const others = namesakes(evidence).filter(inbound => !isTrial(inbound))
    .map(inbound => ({ inbound, requests: requestsOf(evidence, inbound).filter(({ target }) => target === end) }))
  const twins = twinsTo(evidence, end)
  const goes = (request: Header): boolean => request.status === 'completed' || isUnfinished(request)
  const later = others.filter(({ inbound }) => inbound.id > (scope.sessionId ?? 0))
  const ahead = later.flatMap(({ requests }) => requests.filter(goes))
  const perhaps = later.filter(({ inbound }) => !companions.includes(inbound.id))
    .flatMap(({ requests }) => requests.filter(request => !twins.includes(request) && inDoubt(evidence, request)))
  const missing = others.filter(({ inbound }) => inbound.id < (scope.sessionId ?? 0) && !companions.includes(inbound.id))
    .filter(({ requests }) => !requests.some(request => goes(request) || twins.includes(request) || request.status === 'discarded'))
    .flatMap(({ requests }) => requests.slice(-1))
  const whole = related.headers.gap === undefined && related.bodies.gap === undefined && sessionOf(evidence).body?.cut === false
  return [
    about('overwrite', `No later message for the same patient or order has gone to ${end}.`,
      not(found(ahead.length > 0, whole && perhaps.length === 0)), [...ahead, ...perhaps], {
        fails: `Message ${numbers(ahead)} is later, and this older one could undo it.`,
        unknown: perhaps.length > 0 ? `The later message ${numbers(perhaps)} may have arrived without an answer.` : SEARCH_INCOMPLETE
      }),
    about('out-of-order', `No earlier message for the same patient or order is still owed to ${end}.`,
      not(found(missing.length > 0, whole)), missing, {
        fails: `The earlier message ${numbers(missing)} has not gone through. Resend it first, or in the same plan.`,
        unknown: SEARCH_INCOMPLETE
      })
  ]
}

function inFlight (evidence: Evidence, resend: Resend): ResendCheck {
  const { requests, headersWhole } = sessionOf(evidence)
  const ends = resend.ends ?? []
  const moving = distinct([
    ...requests.filter(({ targetType, id }) => targetType !== 'operation' || id === resend.header.id),
    ...ends.flatMap(end => [...copiesTo(evidence, resend, end).map(hop => hop.header), ...twinsTo(evidence, end)])
  ]).filter(request => isUnfinished(request) && (request.id >= resend.header.id || request.targetType === 'operation'))
  return about('in-flight', 'No copy of it is queued or being tried.', not(found(moving.length > 0, headersWhole)), moving, {
    fails: `Message ${numbers(moving)} is still on its way.`, unknown: 'Some headers of its session are missing.'
  })
}

function age (evidence: Evidence, { header, hoursMax }: Resend): ResendCheck {
  const entered = sessionOf(evidence).inbound ?? header
  const hours = (Date.parse(evidence.gatheredAt) - Date.parse(entered.created)) / 3_600_000
  return about('too-old', `It is less than ${hoursMax} hours old.`, hours < hoursMax, [entered], {
    fails: `It came in at ${entered.created}. The work may have been entered by hand since, or be too old to act on.`
  })
}

function reach (evidence: Evidence, { header, target, ends }: Resend): ResendCheck {
  const claim = 'It reaches only the destination that lacks it.'
  const { requests, intended } = sessionOf(evidence)
  if (ends === null) {
    return about('reaches-others', claim, null, [header], { unknown: `Where ${target} would send it cannot be evaluated.` })
  }
  if (ends.length !== 1) return about('reaches-others', claim, false, [header], { fails: `From ${target} it would reach ${listed(ends)}.` })
  const [end = ''] = ends
  if (target === header.target && target === end) return about('reaches-others', claim, true, [header], {})
  const astray = requests.filter(each => each.targetType === 'operation' && each.target !== end && each.status === 'completed' &&
    !intended.targets.includes(each.target))
  if (target !== header.target) {
    return about('reaches-others', claim, false, [header, ...astray], {
      fails: `It was sent to ${header.target}. Sent straight to ${target}, it skips the rule and any transformation on the way there.`
    })
  }
  return about('reaches-others', claim, astray.length === 0 || intended.targets.length === 0, astray, {
    fails: `A copy went to ${listed(astray.map(each => each.target))}, where it was not expected. That one may need retracting, and a privacy review.`
  })
}

function repair ({ definitions, session }: Evidence, { header }: Resend): ResendCheck {
  const sends = session.ruleLogs.rows.flatMap(row => parseReturnValue(row.returnValue))
  const sender = definitions.productions.flatMap(({ items }) => items).find(({ name }) => name === header.source)
  const used = [
    ...sends.filter(({ target }) => target === header.target).flatMap(({ transforms }) => transforms),
    ...definitions.processes.find(({ name }) => name === sender?.className)?.transforms ?? []
  ]
  const first = session.headers.rows.find(({ target, type }) => target === header.target && type === 'request') ?? header
  const changed = definitions.transforms.filter(({ name, changedAt = '' }) => used.includes(name) && changedAt > first.created)
  return about('skips-repair', 'No transformation that made its body has changed since.', changed.length === 0, changed, {
    fails: `${listed(changed.map(({ name }) => name))} has changed, and a resend from here carries the old result. Resend the request to the router.`
  })
}

function identity ({ intent }: Evidence, { header, body, edited }: Resend): ResendCheck {
  const [before, after] = [body, edited ?? body].map(each => identityOf(each, intent.messageKinds))
  const knowable = edited === null || before?.id !== null
  return about('id-changed', 'It keeps its id, its patient and its order.',
    knowable ? JSON.stringify(before) === JSON.stringify(after) : null, [header], {
      fails: 'The edit changes what identifies it. The receiver cannot then know it for a duplicate, and these checks were about the old identity.',
      unknown: 'No messageKinds entry says which field identifies such a message.'
    })
}

/** An outage is tested by sending one. A refusal of the content or the login would only be repeated. */
function cause (evidence: Evidence, resend: Resend, end: string): ResendCheck {
  const last = copiesTo(evidence, resend, end).at(-1)
  const claim = `What made ${end} fail is not known to remain.`
  if (last?.answer?.kind === 'credentials') {
    const since =
      evidence.nearby.headers.rows.some(({ target, status, id }) => target === end && status === 'completed' && id > last.header.id)
    return about('cause-remains', claim, since || null, [last.header], {
      unknown: `Its login was refused, and ${end} has completed nothing since.`
    })
  }
  const repeats = last?.answer?.kind === 'refused' && resend.edited === null && resend.target === end
  return about('cause-remains', claim, !repeats || null, [last?.header], {
    unknown: 'The destination refused this very content. Only its owner can say that it would now accept it.'
  })
}
