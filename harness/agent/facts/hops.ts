import type { Evidence } from '../../../production/model/evidence.ts'
import { isUnfinished } from '../../../production/model/records.ts'
import { effectiveSetting } from '../../../production/model/settings.ts'
import type { Answer } from '../../../verifier/answer.ts'
import { hopsOf, recordsOfHop, type Hop } from '../../../verifier/hops.ts'
import { isResend } from '../../../verifier/session.ts'
import { errorInWords } from './errors.ts'
import { fact, type Fact } from './fact.ts'

/** What came of each request to an operation, and what its destination says. */
export function hopFacts (evidence: Evidence): Fact[] {
  const hops = hopsOf(evidence)
  return hops.flatMap(hop => [...outcomeOf(hop), ...receiptOf(hop), ...sequelOf(hop, hops, evidence)])
}

function outcomeOf (hop: Hop): Fact[] {
  const { item, header: { status }, answer } = hop
  const refs = recordsOfHop(hop)
  if (!answer) {
    if (isUnfinished(hop.header) || status === 'aborted' || status === 'discarded') return []
    return status === 'completed'
      ? [fact(`${item} completed it with no error.`, refs, ['done'], { item })]
      : [fact(`The request to ${item} has the status ${status}, and no log row says why.`, refs, ['sending', 'reply'], { item })]
  }
  if (answer.kind === 'accepted') return [fact(`${item} sent it and the receiver accepted it.`, refs, ['done'], { item })]
  if (isUnfinished(hop.header) && answer.kind === 'refused') {
    const text = `It is at the head of the queue of ${item}, where it was refused and is retried.`
    return [fact(text, refs, ['queue', 'sending'], { item })]
  }
  return [
    fact(`${item} tried to send it and got ${answerInWords(answer)}.`, refs, ['sending', 'reply'], { item }),
    ...status === 'completed' && answer.kind !== 'other-id'
      ? [fact(`Yet the request to ${item} is marked Completed, as a success.`, refs, ['reply'], { item })]
      : []
  ]
}

function answerInWords ({ kind, error }: Answer): string {
  if (kind === 'other-id') return 'an ACK that names another message\'s control id'
  if (kind === 'unreadable') return 'a reply with no readable ACK'
  if (kind === 'refused' && error.ack) return `a negative ACK (${error.ack.code}) from the receiver`
  return `${errorInWords(error)}${error.retryAfter === null ? '' : ', with Retry-After'}`
}

function receiptOf ({ item, receipt, header, answer }: Hop): Fact[] {
  if (!receipt || receipt.status === 'unknown' || isUnfinished(header)) return []
  const about = { item }
  if (receipt.status === 'held') {
    const copies = receipt.copies !== null && receipt.copies > 1 ? `${receipt.copies} copies of it` : 'it'
    return [fact(`The destination of ${item} holds ${copies}.`, [receipt.ref], ['done'], about)]
  }
  const refusedAtOnce = answer !== undefined && answer.kind !== 'accepted' && !['no-reply', 'connection-lost'].includes(answer.kind)
  const text = receipt.status === 'absent' ? 'has no record of it' : `lists it as rejected${refusedAtOnce ? '' : ' later'}`
  return [fact(`The destination of ${item} ${text}.`, [receipt.ref], refusedAtOnce ? [] : ['sending', 'reply'], about)]
}

function sequelOf (hop: Hop, hops: Hop[], { definitions }: Evidence): Fact[] {
  const address = (item: string): string =>
    ['IPAddress', 'Port', 'HTTPServer', 'HTTPPort', 'URL', 'FilePath'].map(name => effectiveSetting(definitions, item, name)?.value ?? '').join(' ').trim()
  return hops.filter(other => other.header.id > hop.header.id).flatMap(({ item, header }) => {
    const refs = [hop.header.ref, header.ref]
    const followsFailure = hop.header.status === 'error' && header.source === hop.header.source && header.created >= (hop.header.processed ?? '')
    if (followsFailure && item !== hop.item) {
      return [fact(`After ${hop.item} failed, the same message was sent to ${item} instead.`, refs, ['sending', 'reply'], { item: hop.item })]
    }
    const oneReceiver = item === hop.item || (address(item) !== '' && address(item) === address(hop.item))
    if (!oneReceiver || isResend(hop.header) || isResend(header)) return []
    const through = [...new Set([hop.item, item])].join(' and ')
    return [fact(`Two requests took the message to one receiver, through ${through}.`, refs, ['routing'], { item })]
  })
}
