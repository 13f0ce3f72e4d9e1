import type { Expectation } from '../../production/model/evidence.ts'
import { field } from '../../production/model/hl7/message.ts'
import { distinct } from '../../production/model/plain.ts'
import { bodyRef, HL7_CLASS, isUnfinished, type Header } from '../../production/model/records.ts'
import { bodiesOf } from '../../production/read/bodies.ts'
import type { Production } from '../productions.ts'
import type { Suggestion } from './incident.ts'

const HEADERS_MAX = 10_000
const MESSAGES_MIN = 20
const SHARE_MIN = 0.98
const WITHIN_SECONDS_MIN = 300

interface Journey { inbound: Header, type: string, secondsTo: Map<string, number> }
type Group = Pick<Expectation, 'source' | 'className' | 'when'> & { label: string, journeys: Journey[] }

/** Habits of the newest messages, which a person may turn into expectations. History shows what happened, never what should. */
export async function suggestExpectations (production: Production): Promise<Suggestion[]> {
  const journeys = await recentJourneys(production)
  const known = production.intent().expectations
  const suggestions = [...Map.groupBy(journeys, ({ inbound }) => `${inbound.source} ${inbound.bodyClass}`).values()].flatMap(all => {
    const { source = '', bodyClass: className } = all[0]?.inbound ?? {}
    const whole = habitsOf({ source, className, label: `Messages from ${source}`, journeys: all })
    const byType = [...Map.groupBy(all, ({ type }) => type)].filter(([type]) => /^\w+\^\w+$/.test(type)).flatMap(([type, journeys]) => {
      const [code, event] = type.split('^')
      return habitsOf({ source, className, when: `(HL7.{1:9.1}="${code}")&&(HL7.{1:9.2}="${event}")`, label: `${type} from ${source}`, journeys })
    })
    return [...whole, ...byType.filter(({ expectation }) => !whole.some(each => each.expectation.target === expectation.target))]
  })
  return suggestions.filter(({ expectation: { source, className, when, target } }) => !known.some(other =>
    other.target === target && (other.source ?? source) === source && (other.className ?? className) === className &&
    (other.when ?? when) === when))
}

function habitsOf ({ label, journeys, ...matching }: Group): Suggestion[] {
  if (journeys.length < MESSAGES_MIN) return []
  return distinct(journeys.flatMap(({ secondsTo }) => [...secondsTo.keys()])).flatMap(target => {
    const seconds = journeys.flatMap(({ secondsTo }) => secondsTo.get(target) ?? [])
    if (seconds.length < journeys.length * SHARE_MIN) return []
    const slowestSeconds = Math.ceil(Math.max(...seconds))
    const withinSeconds = Math.max(WITHIN_SECONDS_MIN, Math.ceil(slowestSeconds * 2 / 60) * 60)
    return [{ expectation: { name: `${label} reach ${target}`, ...matching, target, withinSeconds }, messages: journeys.length, reached: seconds.length, slowestSeconds }]
  })
}

async function recentJourneys ({ source }: Production): Promise<Journey[]> {
  const { rows } = await source.headers({ newestFirst: true, requestsOnly: true, limit: HEADERS_MAX })
  const sessions = [...Map.groupBy(rows, header => header.sessionId).values()].flatMap(headers => {
    const inbound = headers.find(header => header.id === header.sessionId)
    return inbound && !headers.some(isUnfinished) ? [{ inbound, headers }] : []
  })
  const bodies = await bodiesOf(source, sessions.map(({ inbound }) => inbound).filter(({ bodyClass }) => bodyClass === HL7_CLASS))
  const types = new Map(bodies.rows.map(body => [body.ref, body.kind === 'hl7' ? `${field(body.text, 'MSH:9.1')}^${field(body.text, 'MSH:9.2')}` : '']))
  return sessions.map(({ inbound, headers }) => ({
    inbound,
    type: types.get(bodyRef(inbound.bodyClass, inbound.bodyId)) ?? '',
    secondsTo: new Map(headers.filter(({ targetType, status }) => targetType === 'operation' && status === 'completed')
      .map(({ target, created, processed }) => [target, (Date.parse(processed ?? created) - Date.parse(inbound.created)) / 1000]))
  }))
}
