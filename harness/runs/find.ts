import { z } from 'zod'
import type { Search } from '../../production/model/evidence.ts'
import type { HeaderStatus } from '../../production/model/records.ts'
import { withSignal } from '../../production/read/cancellation.ts'
import type { Found, Match } from '../../production/read/find.ts'
import { defineOperation, shaped } from '../operation.ts'
import { productionsFor, search, searchRequest } from './search.ts'

export interface Sighting {
  connection: string
  sessionId: number
  received: string
  source: string
  /** Where the value stands in the message. */
  field: string
  /** Each request to an operation. `ack` is the code of a stored acknowledgement; a status alone never shows delivery. */
  sent: Array<{ target: string, time: string, status: HeaderStatus, ack: string | null }>
}

export interface Sought {
  value: string
  outcome: Found['outcome']
  /** Newest first. */
  matches: Sighting[]
  more: boolean
  searched: Array<{ connection: string } & Pick<Search, 'method' | 'window' | 'complete'>>
}

/** Across connections a value was not sent only when each of them can say so. */
const OUTCOMES: Array<Found['outcome']> = ['found', 'not-indexed', 'purged', 'not-sent']

export const findOperation = defineOperation({
  name: 'messages.find',
  summary: 'Find messages by control id, patient number, order number or any field',
  role: 'viewer',
  effect: 'read',
  input: searchRequest.extend({
    values: z.array(z.string().trim().min(1).max(500)).min(1).max(100_000),
    field: z.string().max(220).optional().describe('A field of the search table, an HL7 path or a property. Left out, ids and keys')
  }),
  output: z.array(shaped<Sought>('One value: its `outcome`, its `matches` and what was `searched`')),
  async run ({ values, ...asked }, { service, signal }) {
    const productions = await withSignal(signal, () => productionsFor(service, asked.connection))
    const answers = await Promise.all(productions.map(async production =>
      (await search(production, values, asked, signal)).map(found => ({ ...found, connection: production.name }))))
    return values.map((value, index): Sought => {
      const each = answers.flatMap(found => found[index] ?? [])
      return {
        value,
        outcome: OUTCOMES.find(outcome => each.some(found => found.outcome === outcome)) ?? 'not-indexed',
        matches: each.flatMap(({ connection, matches }) => matches.map(match => sightingOf(connection, match)))
          .sort((a, b) => b.received.localeCompare(a.received)),
        more: each.some(found => found.more),
        searched: each.map(({ connection, search: { method, window, complete } }) => ({ connection, method, window, complete }))
      }
    })
  }
})

function sightingOf (connection: string, { sessionId, inbound, field, hops, answers }: Match): Sighting {
  const requests = hops.filter(header => header.type === 'request' && header.targetType === 'operation' && !header.bodyClass.startsWith('Ens.Alert'))
  const sent = requests.map(({ id, target, created, processed, status }) => {
    const response = hops.find(header => header.type === 'response' && header.correspondingId === id)
    const answer = answers.find(each => each.target === target && each.time === response?.created)
    return { target, time: processed ?? created, status, ack: answer?.code ?? null }
  })
  return { connection, sessionId, received: inbound.created, source: inbound.source, field, sent }
}
