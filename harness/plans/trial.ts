import { join } from 'node:path'
import { parseDefinitions } from '../../production/model/definitions/parse.ts'
import { partsOfRule } from '../../production/model/definitions/rule.ts'
import type { Definitions } from '../../production/model/definitions/types.ts'
import type { Evidence, Window } from '../../production/model/evidence.ts'
import { effectiveSetting, findRule } from '../../production/model/settings.ts'
import { replayHistory, type HistoryOptions, type HistoryReport } from '../../production/read/replay.ts'
import { replayInWorker, type SourceDescription } from '../../production/read/replay-thread.ts'
import type { Source } from '../../production/read/source.ts'
import type { Write } from '../../production/write/types.ts'
import { evaluate, leadsTo, routingsOf } from '../../verifier/routings.ts'
import { routedMessage, sessionOf } from '../../verifier/session.ts'
import type { Production } from '../productions.ts'
import type { Service } from '../service.ts'
import type { Trial, TriedMessage } from './plan.ts'
import { traceCandidate } from './sandbox-trace.ts'
import { definitionsOn } from './steps.ts'

export interface TrialOptions {
  /** Of the run whose message the candidate should mend. */
  evidence: Evidence | null
  limit?: number
  window?: Window
  /** On the sandbox, also send a copy of that message through the candidate. */
  trace: boolean
  signal?: AbortSignal
  progress? (line: string): void
}

export interface Comparison { current: Definitions, candidate: Definitions, routers: string[] }

const PROGRESS_EVERY_MS = 1000
/** So few are replayed sooner than a thread starts. */
const MESSAGES_IN_THIS_THREAD_MAX = 500

/** Replays a write over the history of every router that it could affect. Null for a write that cannot alter a route. */
export async function tryWrite (service: Service, production: Production, write: Write, options: TrialOptions): Promise<Trial | null> {
  const comparison = await compare(production.verifierSource, write)
  if (!comparison) return null
  const { current, candidate } = comparison
  const { evidence, limit, window, signal } = options
  const routers: HistoryReport[] = []
  let toldMs = performance.now()
  for (const router of comparison.routers) {
    routers.push(await replay(service, production, {
      router,
      current,
      candidate,
      limit,
      window,
      signal,
      onProgress ({ total, changed, uncertain, reached }) {
        if (performance.now() - toldMs < PROGRESS_EVERY_MS) return
        toldMs = performance.now()
        options.progress?.(`${router}: ${total} messages back to ${reached}, ${changed} changed, ${uncertain} uncertain`)
      }
    }))
  }
  const sum = (name: 'total' | 'changed' | 'uncertain'): number => routers.reduce((count, report) => count + report[name], 0)
  const message = evidence && tryMessage(evidence, comparison)
  const trace = options.trace && evidence && message && write.kind === 'rule'
    ? await traceCandidate(service, production, { evidence, message, source: write.source }, signal)
    : null
  return { total: sum('total'), changed: sum('changed'), uncertain: sum('uncertain'), routers, message, trace }
}

/** The definitions on both sides of a write, whichever side the production is on now. */
export async function compare (source: Source, write: Write): Promise<Comparison | null> {
  if (write.kind !== 'rule' && write.kind !== 'lookup' && write.kind !== 'setting') return null
  const deployed = await source.definitions(undefined, conditionsIn(write))
  const [current, candidate] = [definitionsOn(deployed, write, 'before'), definitionsOn(deployed, write, 'after')]
  if (write.kind === 'rule') current.rules = current.rules.map(rule => ({ ...rule, changedAt: findRule(deployed, rule.name)?.changedAt }))
  if (write.kind === 'setting' && write.setting === 'BusinessRuleName') {
    for (const name of [write.was, write.to].filter(name => name && !findRule(deployed, name))) {
      const document = await source.document(`${name}.cls`)
      for (const side of [current, candidate]) {
        side.rules = [...side.rules, ...document ? parseDefinitions(document.text, document.name).rules : []]
      }
    }
  }
  const items = new Set(deployed.productions.flatMap(each => each.items.map(({ name }) => name)))
  const routers = [...items].filter(name => [current, candidate].some(side => {
    const rule = effectiveSetting(side, name, 'BusinessRuleName')?.value
    if (!rule || write.kind === 'lookup') return Boolean(rule)
    return write.kind === 'rule'
      ? rulesRunBy(side, rule).has(write.rule)
      : leadsTo(side, [name], write.item) || leadsTo(side, [write.item], name)
  }))
  return { current, candidate, routers }
}

/** The tables that either side names must be read, whether or not the deployed rules name them. */
function conditionsIn (write: Write): string[] {
  if (write.kind === 'lookup') return [`Lookup("${write.table.replaceAll('"', '""')}","")`]
  if (write.kind !== 'rule') return []
  return [write.was, write.source].flatMap(text => parseDefinitions(text, `${write.rule}.cls`).rules)
    .flatMap(rule => partsOfRule(rule)).flatMap(part => ('condition' in part ? part.condition : 'value' in part ? part.value : null) ?? [])
}

function rulesRunBy (definitions: Definitions, first: string): Set<string> {
  const names = new Set([first])
  for (const name of names) {
    const rule = findRule(definitions, name)
    for (const part of rule ? partsOfRule(rule, true) : []) if ('ruleName' in part) names.add(part.ruleName)
  }
  return names
}

function tryMessage (evidence: Evidence, { current, candidate, routers }: Comparison): TriedMessage | null {
  const { intended, missed } = sessionOf(evidence)
  const tried = routingsOf(evidence).filter(({ item }) => routers.includes(item)).flatMap(({ item, header, body }) => {
    if (!body) return []
    const message = routedMessage(evidence, header, body)
    const [before, after] = [evaluate(current, item, message), evaluate(candidate, item, message)]
    const owed = intended.targets.filter(target => missed.includes(target) || leadsTo(current, before.targets, target))
    const reachesIntended = after.certain && owed.length > 0 ? owed.every(target => leadsTo(candidate, after.targets, target)) : null
    return [{
      ref: header.ref, router: item, was: before.targets, would: after.targets, certain: after.certain, intended: owed, reachesIntended
    }]
  })
  return tried.find(({ was, would }) => was.join() !== would.join()) ?? tried[0] ?? null
}

async function replay (service: Service, production: Production, options: HistoryOptions): Promise<HistoryReport> {
  const { router, window } = options
  const source = production.verifierSource
  const { gap } = await source.requests({ targets: [router], window, newestFirst: true, limit: MESSAGES_IN_THIS_THREAD_MAX })
  if (gap !== 'cut') return await replayHistory(source, options)
  return await replayInWorker(await describe(service, production), options)
}

async function describe ({ home }: Service, { connection, folder }: Production): Promise<SourceDescription> {
  if (!connection) {
    const { directory, timeZone, dateOrder } = folder!
    return {
      kind: 'exports',
      directory,
      cacheDirectory: join(home, 'exports'),
      timeZone: timeZone ?? undefined,
      dateOrder: dateOrder ?? undefined
    }
  }
  const { primarySettings } = await import('../../production/read/mirror.ts')
  return { kind: 'server', settings: await primarySettings(connection.server, connection.mirrors) }
}
