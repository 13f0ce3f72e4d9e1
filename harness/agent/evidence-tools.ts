import { z } from 'zod'
import type { Evidence } from '../../production/model/evidence.ts'
import { valueOf } from '../../production/model/identity.ts'
import type { Ref } from '../../production/model/records.ts'
import { quote } from '../../production/model/sensitive.ts'
import { findItem } from '../../production/model/settings.ts'
import { CAUSES } from '../../verifier/causes.ts'
import { routingsOf } from '../../verifier/routings.ts'
import { nearbyLogsOf, sessionOf } from '../../verifier/session.ts'
import { redactSecrets } from '../access/mask.ts'
import { Refusal } from '../refusal.ts'
import type { Fact } from './facts/fact.ts'
import { factsOf } from './facts/facts.ts'
import type { Task } from './loop.ts'
import { defineTool, type Tool, type ToolResult } from './tool.ts'

/** One incident's evidence, and which of its records a tool call has returned so far. The tools can reach nothing else. */
export interface Case { evidence: Evidence, facts: Fact[], observed: Set<Ref> }

const ROWS_MAX = 12

/** Every investigation's first tool call, which code makes. */
export async function * openCase (read: () => Promise<Evidence>, select = (facts: Fact[]) => facts): Task<Case> {
  // Read here, since a production that cannot be read fails the run, where a tool's failure is only told to the model.
  const evidence = redactSecrets(await read())
  const opened: Case = { evidence, facts: select(factsOf(evidence)), observed: new Set() }
  yield { tool: readFacts(opened), input: {} }
  return opened
}

export function readFacts (opened: Case): Tool {
  return defineTool({
    name: 'read_facts',
    description: 'What the records say about the message.',
    input: z.strictObject({}),
    run: () => shown(opened, opened.facts.map(fact => [fact.refs, fact.text]))
  })
}

export function evidenceTools (opened: Case): Tool[] {
  return [readHeaders, readLog, readRule, readField, readSettings, listCauses].map(tool => tool(opened))
}

const readHeaders = (opened: Case): Tool => defineTool({
  name: 'read_headers',
  description: 'The hops of the session.',
  input: z.strictObject({ session: z.int().optional() }),
  run ({ session }) {
    const { scope, session: { headers } } = opened.evidence
    if (session !== undefined && session !== scope.sessionId) throw new Refusal('out_of_scope', 'That session is outside this investigation.')
    return shown(opened, headers.rows.map(row => [[row.ref], `${row.type} ${row.source} -> ${row.target}, ${row.status}`]), headers.gap)
  }
})

const readLog = (opened: Case): Tool => defineTool({
  name: 'read_log',
  description: 'An item\'s event log around the message.',
  input: z.strictObject({ item: z.string() }),
  run ({ item }) {
    const { evidence } = opened
    const rows = [...sessionOf(evidence).logs, ...nearbyLogsOf(evidence)].filter(row => row.item === item)
    if (rows.length === 0) inScope(evidence, item)
    return shown(opened, rows.map(({ ref, time, type, sessionId, text }) =>
      [[ref], `${time} ${type}${sessionId === evidence.scope.sessionId ? '' : ' (another session)'} ${quote(text, 300)}`]), evidence.session.logs.gap)
  }
})

const readRule = (opened: Case): Tool => defineTool({
  name: 'read_rule',
  description: 'A router\'s rule, with the values that each condition saw.',
  input: z.strictObject({ item: z.string() }),
  run ({ item }) {
    const routing = routingsOf(opened.evidence).find(each => each.item === item)
    if (!routing) throw new Refusal('out_of_scope', 'No router of that name handled this message.')
    const refs = routing.rule ? [routing.rule.ref] : []
    const lines = (routing.evaluation?.trace ?? []).flatMap(rule => [
      ...rule.constraints.map(each => `rule#${rule.number} ${each.name}=${each.wanted}: ${each.holds ?? 'unknown'}`),
      ...rule.clauses.map(({ condition, holds, values, targets }) => `rule#${rule.number} ${condition ?? 'otherwise'} -> ${targets.join(',')}: ` +
        `${holds ?? 'unknown'} ${values.map(seen => quote(seen.value ?? '?')).join(' ')}`)
    ])
    return shown(opened, lines.map(line => [refs, line]), routing.evaluation ? undefined : 'purged')
  }
})

const readField = (opened: Case): Tool => defineTool({
  name: 'read_field',
  description: 'One field in each body of the session: an HL7 path such as PV1:2, or a property.',
  input: z.strictObject({ field: z.string() }),
  run ({ field }) {
    const { rows, gap } = opened.evidence.session.bodies
    return shown(opened, rows.map(body => {
      const value = valueOf(body, field)
      const names = body.kind === 'fields' ? `; it has ${Object.keys(body.fields).join(', ')}` : ''
      return [[body.ref], value === undefined ? `no such field${names}` : quote(value)]
    }), gap)
  }
})

const readSettings = (opened: Case): Tool => defineTool({
  name: 'read_settings',
  description: 'An item\'s settings.',
  input: z.strictObject({ item: z.string() }),
  run ({ item: name }) {
    inScope(opened.evidence, name)
    const item = findItem(opened.evidence.definitions, name)
    if (!item) return shown(opened, [], 'unavailable')
    const settings = item.settings.map(setting => `${setting.name}=${quote(setting.value, 80)}`)
    return shown(opened, [[[item.ref], [item.className, item.enabled ? 'enabled' : 'disabled', ...settings].join(' ')]])
  }
})

const listCauses = (): Tool => defineTool({
  name: 'list_causes',
  description: 'Every known cause.',
  input: z.strictObject({}),
  run: () => ({ content: Object.values(CAUSES).map(cause => `${cause.id}: ${cause.summary}`).join('\n') })
})

function inScope (evidence: Evidence, item: string): void {
  const { requests, intended } = sessionOf(evidence)
  const items = new Set([...requests.flatMap(header => [header.source, header.target]), ...intended.targets])
  if (!items.has(item)) throw new Refusal('out_of_scope', `That item is outside this investigation. In it: ${[...items].join(', ')}.`)
}

/** Only what is really shown counts as observed. */
function shown (opened: Case, rows: Array<[Ref[], string]>, gap?: string): ToolResult {
  const kept = rows.slice(0, Math.max(ROWS_MAX, opened.facts.length))
  const refs = [...new Set(kept.flatMap(([each]) => each))]
  for (const ref of refs) opened.observed.add(ref)
  const notes = [
    ...rows.length > kept.length ? [`${rows.length - kept.length} more rows are not shown.`] : [],
    ...gap ? [`Records may be missing (${gap}).`] : rows.length === 0 ? ['Nothing.'] : []
  ]
  // A receipt's reference holds the message's id, which may be patient data.
  const label = (ref?: Ref): string => ref === undefined || ref.startsWith('receipt:') ? '' : `[${ref}] `
  return { content: [...kept.map(([[ref], text]) => `${label(ref)}${text}`), ...notes].join('\n'), details: { refs } }
}
