import type { Evidence } from '../../../production/model/evidence.ts'
import { differences } from '../../../production/model/identity.ts'
import { quote } from '../../../production/model/sensitive.ts'
import { assignmentsTo, fieldOf, passagesOf, readField, type Passage } from '../../../verifier/passages.ts'
import { fact, type Fact } from './fact.ts'

const CHANGES_MAX = 3

/** What went into each transformation and what came out, where the two differ. */
export function transformFacts (evidence: Evidence): Fact[] {
  return passagesOf(evidence).flatMap(passage => [...lookUps(passage, evidence), ...changes(passage, evidence).slice(0, CHANGES_MAX)])
}

export function lookUpFact (table: string, key: string, refs: string[], { definitions }: Evidence): Fact[] {
  const defined = definitions.lookups.find(each => each.name === table)
  if (!defined || defined.entries.some(([entry]) => entry === key)) return []
  return [fact(`The lookup table ${table} has no entry for the message's code ${quote(key, 60)}.`, [defined.ref, ...refs], ['transform'], { table, key })]
}

function lookUps (passage: Passage, evidence: Evidence): Fact[] {
  return (passage.transform?.assignments ?? []).flatMap(assignment => assignment.lookups).flatMap(({ table, keyPath }) => {
    const key = keyPath === null ? undefined : readField(evidence, passage.input, fieldOf(keyPath))
    return key ? lookUpFact(table, key, refsOf(passage), evidence) : []
  })
}

/** Fields that the transformation takes from one field of its input, or does not mention at all. */
function changes (passage: Passage, evidence: Evidence): Fact[] {
  const { name, transform, input, output } = passage
  if (!transform || !input || !output) return []
  const taken = transform.assignments.filter(({ reads, lookups, copies }) => copies && reads.length === 1 && lookups.length === 0)
    .map(({ property, reads: [from = ''] }) => ({ field: fieldOf(property), before: readField(evidence, input, fieldOf(from)) }))
    .map(each => ({ ...each, after: readField(evidence, output, each.field) }))
  const unmentioned = transform.create === 'new' ? [] : differences(input, output).filter(({ field }) => assignmentsTo(transform, field).length === 0)
  return [...taken, ...unmentioned].flatMap(({ field, before, after }) => before === undefined || after === undefined || before === after
    ? []
    : [fact(`The field ${field} went into the transformation as ${quote(before, 40)} and came out as ${quote(after, 40)}.`,
        refsOf(passage), ['transform'], { transform: name, field })])
}

const refsOf = ({ request, onward }: Passage): string[] => [request.ref, onward.ref]
