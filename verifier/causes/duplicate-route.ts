import type { Evidence } from '../../production/model/evidence.ts'
import { identityOf } from '../../production/model/identity.ts'
import type { Truth } from '../../production/model/rules/types.ts'
import { effectiveSetting } from '../../production/model/settings.ts'
import { levelOfHop } from '../delivery.ts'
import { itemSubject, type ItemSubject } from '../finding.ts'
import { hopsOf, hopsTo, type Hop } from '../hops.ts'
import { fallbackFor, noHop, operations } from '../sending.ts'
import { isResend, sessionOf } from '../session.ts'
import { all, check, found, same } from '../truth.ts'
import type { Cause } from '../types.ts'

/** The settings that say where an operation sends. The first of each group must be set. */
const ADDRESSES = [['IPAddress', 'Port'], ['HTTPServer', 'HTTPPort', 'URL'], ['FTPServer', 'FTPPort', 'FilePath'], ['FilePath']]

export const duplicateRoute: Cause<ItemSubject> = {
  id: 'duplicate_route',
  title: 'Two routes to one receiver',
  summary: 'One inbound message went out twice, by two routes that end at the same receiver.',
  example: 'Two requests took the message to one receiver. The destination holds two copies of it.',
  stages: ['routing', 'done'],
  subject: itemSubject,
  suspects: operations,
  check ({ item }, evidence) {
    if (hopsTo(evidence, item).length === 0) return [noHop(evidence, item)]
    const pairs = pairsOf(evidence, item)
    const pair = pairs.find(one => one.twice === true) ?? pairs.find(one => one.twice === null)
    const cited = (pair?.hops ?? []).flatMap(hop => [hop.header, `item:${hop.item}`, hop.receipt])
    return [check(`The message went out through ${item} and by a second route to the same receiver.`,
      pair ? pair.twice : found(false, sessionOf(evidence).headersWhole), cited, {
        fails: 'No second request of this session took it to the same address.',
        unknown: 'The address settings of the session\'s operations, and the bodies that they sent, are needed.'
      })]
  },
  advice ({ item }, evidence) {
    const other = pairsOf(evidence, item).find(one => one.twice)?.hops[1].item
    return {
      happened: `The message came in once and reached the same receiver twice, ${other === item ? `both times through ${item}` : `through ${item} and ${other}`}.`,
      next: 'Retire one of the two routes, and tell the receiver which messages it has twice.',
      resend: { safe: 'no', why: 'The receiver has had it twice already.' }
    }
  }
}

function pairsOf (evidence: Evidence, item: string): Array<{ hops: [Hop, Hop], twice: Truth }> {
  const sent = hopsOf(evidence).filter(hop => !isResend(hop.header) && levelOfHop(evidence, hop).level !== 'not-sent' && !fallbackFor(evidence, hop))
  return sent.filter(hop => hop.item === item).flatMap(hop => sent.filter(other => other !== hop).map(other => ({
    hops: [hop, other] as [Hop, Hop], twice: all([sameReceiver(evidence, hop.item, other.item), sameMessage(evidence, hop, other)])
  })))
}

function sameReceiver ({ definitions }: Evidence, a: string, b: string): Truth {
  if (a === b) return true
  const [first, second] = [a, b].map(item => {
    const value = (setting: string): string => effectiveSetting(definitions, item, setting)?.value.trim() ?? ''
    const group = ADDRESSES.find(([required = '']) => value(required) !== '')
    return group?.map((setting, position) => position === 0 && group.length > 1 ? value(setting).toLowerCase() : value(setting))
  })
  if (first === undefined || second === undefined) return definitions.productions.length === 0 ? null : false
  return first.length === second.length && all(first.map((value, position) => same(value, second[position])))
}

function sameMessage ({ intent }: Evidence, a: Hop, b: Hop): Truth {
  if (a.header.bodyClass === b.header.bodyClass && a.header.bodyId === b.header.bodyId) return true
  if (a.body === undefined || b.body === undefined) return null
  return all([same(a.id, b.id), same(identityOf(a.body, intent.messageKinds).type, identityOf(b.body, intent.messageKinds).type)])
}
