import type { Evidence } from '../../../production/model/evidence.ts'
import { quote } from '../../../production/model/sensitive.ts'
import { effectiveSetting } from '../../../production/model/settings.ts'
import type { Answer } from '../../../verifier/answer.ts'
import { hopsOf, recordsOfHop, type Hop } from '../../../verifier/hops.ts'
import { isUnfinished } from '../../../verifier/session.ts'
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
  const marked = status === 'completed' ? ' Yet the request is marked Completed, as a success.' : ''
  return [fact(`${item} tried to send it and got ${answerInWords(answer)}.${marked}`, refs, ['sending', 'reply'], { item })]
}

function answerInWords ({ kind, error }: Answer): string {
  if (kind === 'other-id') return 'an ACK that names another message\'s control id'
  if (kind === 'unreadable') return 'a reply with no readable ACK'
  if (kind === 'refused' && error.ack) return `a negative ACK (${error.ack.code}) from the receiver`
  return `${errorInWords(error)}${error.retryAfter === null ? '' : ', with Retry-After'}`
}

function receiptOf ({ item, receipt, header }: Hop): Fact[] {
  if (!receipt || receipt.status === 'unknown' || isUnfinished(header)) return []
  const about = { item }
  if (receipt.status === 'held') {
    const copies = receipt.copies !== null && receipt.copies > 1 ? `${receipt.copies} copies of it` : 'it'
    return [fact(`The destination of ${item} holds ${copies}.`, [receipt.ref], ['done'], about)]
  }
  const text = receipt.status === 'absent' ? 'has no record of it' : 'lists it as rejected later'
  return [fact(`The destination of ${item} ${text}.`, [receipt.ref], header.status === 'completed' ? ['sending', 'reply'] : [], about)]
}

function sequelOf (hop: Hop, hops: Hop[], { definitions }: Evidence): Fact[] {
  const address = (item: string): string =>
    ['IPAddress', 'Port', 'HTTPServer', 'HTTPPort', 'URL', 'FilePath'].map(name => effectiveSetting(definitions, item, name)?.value ?? '').join(' ').trim()
  return hops.filter(other => other.header.id > hop.header.id && other.header.source === hop.header.source).flatMap(other => {
    const refs = [hop.header.ref, other.header.ref]
    if (hop.header.status === 'error' && other.item !== hop.item && other.header.created >= (hop.header.processed ?? '')) {
      return [fact(`After ${hop.item} failed, the same message was sent to ${other.item} instead.`, refs, ['sending', 'reply', 'done'], { item: hop.item })]
    }
    if (hop.header.description + other.header.description !== '' || (other.item !== hop.item && (address(hop.item) === '' || address(hop.item) !== address(other.item)))) return []
    return [fact(`${hop.item} and ${other.item} both send to one receiver, at ${quote(address(hop.item))}.`, refs, ['routing', 'done'], { item: other.item })]
  })
}
