import { z } from 'zod'
import type { MessageKind, Scope } from '../../production/model/evidence.ts'
import { differences, identityOf } from '../../production/model/identity.ts'
import { InputError } from '../../production/model/input-error.ts'
import { bodyRef, type Body, type Header } from '../../production/model/records.ts'
import { quote } from '../../production/model/sensitive.ts'
import { bodiesOf } from '../../production/read/bodies.ts'
import type { Production, Statements } from '../productions.ts'
import type { Service } from '../service.ts'
import type { Question } from './investigate.ts'
import { productionsFor, search, searchRequest, windowOf } from './search.ts'
import { cluesIn } from './ticket.ts'

const items = z.array(z.string().min(1).max(220)).max(20).optional()

export const request = searchRequest.extend({
  ticket: z.string().max(20_000).optional().describe('An id, or the words of a ticket'),
  session: z.int().positive().optional(),
  id: z.string().trim().min(1).max(500).optional().describe('A control id, order number or patient number, taken as it is'),
  expected: items.describe('Items that the message should have reached'),
  held: items.describe('Targets whose destination holds the message, on a person\'s word'),
  absent: items.describe('Targets whose destination does not'),
  corrections: z.array(z.strictObject({ field: z.string().max(220), value: z.string().max(4000) })).max(20).optional(),
  by: z.string().min(1).max(100).optional().describe('Whose word that is. Left out, the caller\'s')
})

type Request = z.output<typeof request>

/** A message that fits what was asked. */
export interface Candidate { connection: string, sessionId: number, received: string, source: string, summary: string }

interface Fit { production: Production, inbound: Header, values: string[] }

type Located = { production: Production, question: Question } | { candidates: Candidate[] }

const CANDIDATES_MAX = 20

/** Works out which message is meant. It never guesses: a verdict on the wrong message is a confident wrong answer. */
export async function locate (service: Service, asked: Request, actor: string): Promise<Located> {
  const clues = cluesIn(asked.ticket ?? '')
  const sessionId = asked.session ?? (asked.id === undefined ? clues.sessionId : null)
  const values = asked.id === undefined ? clues.values : [asked.id]
  if (sessionId === null && values.length === 0) {
    throw new InputError('Say which message: give its control id, order number or patient number, or its session.')
  }
  const productions = await productionsFor(service, asked.connection)
  const [only] = productions.length === 1 ? productions : []
  const about = async (production: Production, scope: Scope): Promise<Located> =>
    ({ production, question: { scope, ticket: asked.ticket, statements: await statementsOf(production, asked, actor) } })
  if (sessionId !== null && only) return await about(only, { sessionId, id: asked.id ?? null, window: null })

  const fits = (await Promise.all(productions.map(production =>
    sessionId === null ? fitsByValue(production, values, asked) : fitsBySession(production, sessionId)))).flat()
  if (fits.length === 0) {
    if (!only) throw new InputError(`No such message was found in ${productions.map(each => each.name).join(', ')}. Name the connection that should have had it.`)
    if (values.length > 1) throw new InputError('No message holds any of the ids in that text. Give the one to investigate as the id.')
    return await about(only, { sessionId: null, id: values[0] ?? null, window: await windowOf(only, asked) ?? null })
  }
  // A ticket's id that no message holds may be the very one that is meant, so only a message that holds them all is taken.
  const whole = fits.filter(fit => sessionId !== null || fit.values.length === values.length)
  const described = whole.length === 1 ? whole : await withBodies((whole.length > 0 ? whole : fits).slice(0, CANDIDATES_MAX))
  const [newest] = described
  if (!newest || whole.length !== described.length || !described.every(each => isCopy(each, newest))) {
    return { candidates: described.map(candidateOf) }
  }
  return await about(newest.production, { sessionId: newest.inbound.sessionId, id: asked.id ?? newest.values[0] ?? null, window: null })
}

/** A message in a few words: its type, its id, and whom or what it is about. */
export function summaryOf (body: Body | undefined, kinds: MessageKind[]): string {
  if (!body) return 'a message whose body is no longer stored'
  const { type, id, keys } = identityOf(body, kinds)
  const others = keys.filter(key => key.value !== id).slice(0, 3).map(key => `${key.field} ${quote(key.value, 40)}`)
  return [[body.kind === 'hl7' ? quote(type ?? '', 20) : type, ...id === null ? [] : [quote(id, 60)]].join(' '), ...others].join(', ')
}

async function fitsByValue (production: Production, values: string[], asked: Request): Promise<Fit[]> {
  const hits = (await search(production, values, asked)).flatMap(({ value, matches }) => matches.map(({ inbound }) => ({ value, inbound })))
  return [...Map.groupBy(hits, hit => hit.inbound.sessionId).values()]
    .flatMap(same => same.slice(0, 1).map(({ inbound }) => ({ production, inbound, values: same.map(hit => hit.value) })))
    .sort((a, b) => b.inbound.id - a.inbound.id)
}

async function fitsBySession (production: Production, sessionId: number): Promise<Fit[]> {
  const { rows } = await production.source.headers({ sessionIds: [sessionId], limit: 1 })
  return rows.map(inbound => ({ production, inbound, values: [] }))
}

interface Described extends Fit { body?: Body }

async function withBodies (fits: Fit[]): Promise<Described[]> {
  return await Promise.all(fits.map(async fit => {
    const { rows } = await bodiesOf(fit.production.source, [fit.inbound])
    return { ...fit, body: rows.find(body => body.ref === bodyRef(fit.inbound.bodyClass, fit.inbound.bodyId)) }
  }))
}

/** The sender's repeats of one message are one incident, and the newest one's evidence holds the others. */
function isCopy (one: Described, other: Described): boolean {
  if (one === other) return true
  if (one.production !== other.production || one.inbound.source !== other.inbound.source || !one.body || !other.body) return false
  return !one.body.cut && !other.body.cut && differences(one.body, other.body).every(({ field }) => field === 'MSH:7')
}

function candidateOf ({ production, inbound, body }: Described): Candidate {
  const summary = summaryOf(body, production.intent().messageKinds)
  return { connection: production.name, sessionId: inbound.sessionId, received: inbound.created, source: inbound.source, summary }
}

async function statementsOf ({ source }: Production, asked: Request, actor: string): Promise<Statements> {
  const { expected = [], held = [], absent = [], corrections = [], by = actor } = asked
  const named = [...expected, ...held, ...absent]
  const known = named.length === 0 ? [] : (await source.definitions([])).productions.flatMap(each => each.items.map(item => item.name))
  const stranger = known.length === 0 ? undefined : named.find(name => !known.includes(name))
  if (stranger !== undefined) throw new InputError(`The production has no item named ${stranger}. It has: ${known.slice(0, 40).join(', ')}.`)
  if (held.some(target => absent.includes(target))) throw new InputError('A destination cannot both hold the message and lack it.')
  const words = (targets: string[], status: 'held' | 'absent') => targets.map(target => ({ target, status, by }))
  return { expected, corrections: corrections.map(each => ({ ...each, by })), words: [...words(held, 'held'), ...words(absent, 'absent')] }
}
