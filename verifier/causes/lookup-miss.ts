import { z } from 'zod'
import type { LookupTable } from '../../production/model/definitions/types.ts'
import type { Evidence } from '../../production/model/evidence.ts'
import { distinct } from '../../production/model/plain.ts'
import { compileCondition } from '../../production/model/rules/compile.ts'
import { literalsOf } from '../../production/model/rules/edit.ts'
import { readsTable } from '../../production/model/rules/evaluate.ts'
import { nodesOf, tryExpression } from '../../production/model/rules/expression.ts'
import type { Truth } from '../../production/model/rules/types.ts'
import { isMasked, quote } from '../../production/model/sensitive.ts'
import { part } from '../finding.ts'
import { intentCheck } from '../intent.ts'
import { assignmentsTo, doubtAbout, fieldOf, passagesOf, readField, type Passage } from '../passages.ts'
import { evaluate, leadsTo, missedBy, replayOf, routingsOf, type Routing } from '../routings.ts'
import { routedMessage, sessionOf } from '../session.ts'
import { any, check, listed, not, same } from '../truth.ts'
import type { Cause, Check } from '../types.ts'

/** One look-up that the message caused. `effect` checks that it came back empty, and that this mattered. */
interface LookUp { table: string, key: string, effect: () => Check }

/** How many values a missing entry is tried with. */
const VALUES_MAX = 200

export const lookupMiss: Cause<{ table: string, key: string }> = {
  id: 'lookup_miss',
  title: 'Lookup miss',
  summary: 'A code in the message is missing from a lookup table, so the result was blank or the default.',
  example: 'The lookup table has no entry for the message\'s code.',
  stages: ['routing', 'transform', 'reply', 'done'],
  subject: z.strictObject({ table: part, key: part }),
  needsMore: true,
  suspects: evidence => lookUpsOf(evidence).map(({ table, key }) => ({ table, key })),
  check ({ table, key }, evidence) {
    const effects = lookUpsOf(evidence).filter(one => one.table === table && one.key === key).map(one => one.effect())
    const effect = effects.find(one => one.outcome === 'holds') ?? effects.find(one => one.outcome === 'unknown') ?? effects[0]
    if (effect === undefined) {
      const readable = sessionOf(evidence).headersWhole && evidence.session.bodies.gap === undefined
      return [check(`The message had ${quote(key)} looked up in ${table}.`, readable ? false : null, [], {
        fails: 'No rule or transformation on its path shows such a look-up.', unknown: 'The session\'s headers and bodies are needed.'
      })]
    }
    const defined = tableOf(evidence, table)
    const present = defined ? any(defined.entries.map(([entry]) => same(entry, key))) : null
    // Tables keep no history: a blank that went out beside an entry that is there now may mean that it was added since.
    const absent = present && effect.outcome === 'holds' ? null : not(present)
    return [check(`${table} has no entry for ${quote(key)}.`, absent, [defined], {
      fails: 'It has that entry.',
      unknown: present ? `It has the entry now. A copy of ${table} from that time would settle it.` : `The table is needed, unmasked (lookup:${table}).`
    }), effect]
  },
  advice ({ table, key }, evidence) {
    const loose = (text: string): string => text.toLowerCase().replace(/[\s_-]|^0+/g, '')
    const near = tableOf(evidence, table)?.entries.filter(([entry]) => loose(entry) === loose(key)).map(([entry]) => quote(entry)) ?? []
    return {
      happened: `${table} has no entry for ${quote(key)}, so the look-up gave a blank or its default, without an error.` +
        (near.length > 0 ? ` Keys must match exactly; it does have ${listed(near.slice(0, 3))}.` : ''),
      next: 'Ask the owner of the table for the right value. Do not guess it.',
      resend: { safe: 'after-fix', why: 'Resend from before the look-up. If a blank has gone out, agree it with the receiver as a correction.' }
    }
  }
}

const tableOf = ({ definitions }: Evidence, name: string): LookupTable | undefined => definitions.lookups.find(table => table.name === name)

const lookUpsOf = (evidence: Evidence): LookUp[] => [
  ...routingsOf(evidence).flatMap(routing => lookUpsInRule(evidence, routing)),
  ...passagesOf(evidence).flatMap(passage => lookUpsInTransform(evidence, passage))
]

export function lookUpsInRule (evidence: Evidence, routing: Routing): LookUp[] {
  const { evaluation, body, header } = routing
  if (evaluation === undefined || body === undefined) return []
  return evaluation.trace.flatMap(rule => rule.clauses).flatMap(({ condition }) => {
    const expression = tryExpression(condition ?? '')
    return (expression.kind === 'broken' ? [] : nodesOf(expression)).flatMap(node => {
      const [table, keyNode] = node.kind === 'call' && readsTable(node.name) ? node.operands : []
      if (table?.kind !== 'string' || keyNode === undefined) return []
      // An evaluation shows the value of every call, so a call around the key shows the key.
      const shown = compileCondition(`If(1,${condition?.slice(keyNode.start, keyNode.end)},"")`, evidence.definitions)
      const key = shown(routedMessage(evidence, header, body)).values.at(-1)?.value
      return key ? [{ table: table.value, key, effect: () => routeEffect(evidence, routing, table.value, key) }] : []
    })
  })
}

function routeEffect (evidence: Evidence, routing: Routing, name: string, key: string): Check {
  const { rule, body, header, item, ruleLog } = routing
  const claim = `With such an entry, ${item} would have sent the message where it should go.`
  const cited = [header, ruleLog, rule, body, 'intent']
  const declared = intentCheck(evidence)
  const missed = missedBy(evidence, routing)
  if (missed.length === 0) {
    return check(claim, declared.outcome === 'holds' ? false : null, cited, { fails: 'It left out no intended target.', unknown: declared.detail ?? '' })
  }
  const { faithful, doubt } = replayOf(routing)
  const table = tableOf(evidence, name)
  if (!faithful || table === undefined || rule === undefined || body === undefined) return check(claim, null, cited, { unknown: doubt })
  if (table.entries.some(([entry]) => entry === key)) return check(claim, false, cited, { fails: 'The entry is there, and the route is the same.' })
  const values = distinct([...literalsOf(rule), '1', ...table.entries.map(([, value]) => value)]).slice(0, VALUES_MAX)
  const mended = values.some(value => {
    const entries: LookupTable['entries'] = [...table.entries, [key, value]]
    const lookups = evidence.definitions.lookups.map(one => one === table ? { ...one, entries } : one)
    const definitions = { ...evidence.definitions, lookups }
    const { targets } = evaluate(definitions, item, routedMessage(evidence, header, body))
    return missed.some(target => leadsTo(definitions, targets, target))
  })
  return check(claim, mended, cited, { fails: 'No entry for that key would change the route.' })
}

function lookUpsInTransform (evidence: Evidence, passage: Passage): LookUp[] {
  const { transform, input, output, name } = passage
  return (transform?.assignments ?? []).flatMap(assignment => assignment.lookups.flatMap(({ table, keyPath, fallback }) => {
    const key = keyPath?.startsWith('source.') ? readField(evidence, input, fieldOf(keyPath)) : undefined
    if (!key || keyPath === null || transform === undefined || table.startsWith('@') || !assignment.property.startsWith('target.')) return []
    const field = fieldOf(assignment.property)
    const effect = (): Check => {
      const value = readField(evidence, output, field)
      const byDefault = fallback === `@${keyPath}` ? key : fallback.startsWith('@') ? undefined : fallback
      const entry = tableOf(evidence, table)?.entries.find(([one]) => one === key)
      const blank: Truth = same(entry?.[1], value) ? false : value === '' || same(value, byDefault)
      const doubt = doubtAbout(passage, [field, fieldOf(keyPath)]) ??
        (assignment.conditional || assignmentsTo(transform, field).at(-1) !== assignment ? `Whether ${name} made that look-up for this message is not recorded.` : undefined)
      return check(`${name} gave ${field} a blank or the default.`, blank && (doubt === undefined || null), [input, output, transform, passage.request, passage.onward], {
        fails: `${field} came out with a value.`, unknown: doubt ?? `${field} of the outbound message is needed${isMasked(value ?? '') ? ' unmasked' : ''}.`
      })
    }
    return [{ table, key, effect }]
  }))
}
