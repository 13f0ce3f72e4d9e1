import { z } from 'zod'
import { CAUSES } from '../../verifier/causes.ts'
import type { CauseId } from '../../verifier/types.ts'
import type { Connection } from '../config.ts'
import { newestEventId } from '../ledger/events.ts'
import { defineOperation, shaped } from '../operation.ts'
import { whyReadOnly } from '../plans/server.ts'
import { loadPlan } from '../plans/store.ts'
import { Refusal } from '../refusal.ts'
import { againOperation } from './again.ts'
import { evidenceAt, place, subjectOf } from './place.ts'
import { productionMap, type ProductionMap } from './production-map.ts'
import { recordView, type RecordView } from './record.ts'
import { routeOf, type RouteView } from './route.ts'
import { swimlaneAt, type Swimlane } from './swimlane.ts'

const connection = z.string().max(100)

const names = defineOperation({
  name: 'views.names',
  summary: 'The title of each cause, each connection\'s pages in the Management Portal, and the newest event',
  role: 'viewer',
  effect: 'read',
  plain: true,
  input: z.strictObject({}),
  output: z.object({
    eventId: z.int().describe('Listen from here, with /api/events?after=, to miss nothing'),
    causes: shaped<Record<CauseId, string>>('Titles by cause'),
    portals: z.record(z.string(), z.string())
  }),
  run: (_input, { service }) => ({
    eventId: newestEventId(service.ledger),
    causes: Object.fromEntries(Object.values(CAUSES).map(({ id, title }) => [id, title])) as Record<CauseId, string>,
    // The sandbox has no Portal.
    portals: Object.fromEntries(Object.entries(service.demo ? {} : service.config.connections)
      .map(([name, each]) => [name, portalOf(each)]))
  })
})

const swimlane = defineOperation({
  name: 'views.swimlane',
  summary: 'A session\'s messages between its items, with the runs, reviews and changes that concern it',
  role: 'viewer',
  effect: 'read',
  input: z.strictObject({ place }),
  output: shaped<Swimlane>('`lanes`, the `arrows` between them, and `steps`'),
  subject: subjectOf,
  run: (input, { service }) => swimlaneAt(service, input.place)
})

const route = defineOperation({
  name: 'views.route',
  summary: 'The route expected and the route taken, and each rule with the values that it saw',
  role: 'viewer',
  effect: 'read',
  input: z.strictObject({ place }),
  output: shaped<RouteView>('`expected`, `taken` and the routers\' `decisions`'),
  subject: subjectOf,
  run: async (input, { service, signal }) => routeOf(await evidenceAt(service, input.place, signal))
})

const record = defineOperation({
  name: 'views.record',
  summary: 'One record of a run, or one message of a session, with its HL7 fields named',
  role: 'viewer',
  effect: 'read',
  input: z.strictObject({ place, ref: z.string().max(1000) }),
  output: shaped<RecordView>('The `record`; for a header also its `body`, `segments` and `logs`'),
  subject: subjectOf,
  run: (input, { service }) => recordView(service, input.place, input.ref)
})

const map = defineOperation({
  name: 'views.map',
  summary: 'A production\'s items and links, with their state, queues and open incidents',
  role: 'viewer',
  effect: 'read',
  input: z.strictObject({ connection: connection.optional() }),
  output: shaped<ProductionMap>('`items`, each with its `targets`, and the `problems` of the configuration'),
  run: (input, { service }) => productionMap(service, input.connection)
})

const ruleSource = defineOperation({
  name: 'views.rule',
  summary: 'The source of a rule that the production uses, as deployed',
  role: 'viewer',
  effect: 'read',
  input: z.strictObject({ connection, rule: z.string().max(220) }),
  output: z.object({ source: z.string() }),
  async run ({ connection, rule }, { service }) {
    const { source } = await service.productions.open(connection)
    const used = (await source.definitions()).rules.some(each => each.name === rule)
    const document = used ? await source.document(`${rule}.cls`) : null
    if (!document) throw new Refusal('not_found', 'The production uses no rule of that name.')
    return { source: document.text }
  }
})

const readOnly = defineOperation({
  name: 'views.writable',
  summary: 'Whether a plan\'s production may be written to and, if not, why',
  role: 'viewer',
  effect: 'read',
  plain: true,
  input: z.strictObject({ planId: z.string().max(80) }),
  output: z.object({ whyNot: z.string().nullable() }),
  run ({ planId }, { service }) {
    const { connection, origin } = loadPlan(service.ledger, planId).plan
    return { whyNot: whyReadOnly(service, connection, origin)?.message ?? null }
  }
})

export const viewOperations = [names, againOperation, readOnly, swimlane, route, record, map, ruleSource] as const

function portalOf ({ portalUrl, server }: Connection): string {
  return (portalUrl ?? `${server.url.replace(/\/+$/, '')}/csp/${server.namespace.toLowerCase()}`).replace(/\/+$/, '')
}
