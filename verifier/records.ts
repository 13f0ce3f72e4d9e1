import type { Evidence } from '../production/model/evidence.ts'
import type { Ref } from '../production/model/records.ts'
import { memoised } from './memo.ts'

/** The record that a reference names, or undefined when the evidence holds none. */
export const recordAt = (evidence: Evidence, ref: Ref): object | undefined => recordsOf(evidence).get(ref)

export const refsOf = (evidence: Evidence): Ref[] => [...recordsOf(evidence).keys()]

const recordsOf = memoised((evidence: Evidence) => {
  const { session, related, nearby, definitions, readings, receipts, search } = evidence
  const reads = [
    session.headers, session.bodies, session.ruleLogs, session.logs, session.io, related.headers, related.bodies, related.logs,
    nearby.headers, nearby.logs, readings, receipts
  ]
  const { productions, rules, lookups, schemas, transforms, processes } = definitions
  const records = [
    ...reads.flatMap<{ ref: Ref }>(read => read.rows), ...productions, ...productions.flatMap(production => production.items),
    ...rules, ...lookups, ...schemas, ...transforms, ...processes, ...(search ? [search] : [])
  ]
  return new Map<Ref, object>([...records.map(record => [record.ref, record] as const), ['intent', evidence.intent]])
})
