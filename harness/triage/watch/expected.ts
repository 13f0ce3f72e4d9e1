import type { Expectation } from '../../../production/model/evidence.ts'
import { bodyRef, type Header } from '../../../production/model/records.ts'
import { compileCondition } from '../../../production/model/rules/compile.ts'
import type { Truth } from '../../../production/model/rules/types.ts'
import { bodiesOf } from '../../../production/read/bodies.ts'
import { shifted } from '../../../production/read/cells.ts'
import { memoised } from '../../../verifier/memo.ts'
import type { Round } from './round.ts'

/** Whether an expectation's condition holds of an inbound message. Null when that cannot be told. */
export type Applies = (expectation: Expectation, inbound: Header) => Truth

export const unread: Applies = ({ when }) => when === undefined || null

/** The expectations that could be about this inbound message, and whose target no request of its session has completed at. */
export function unreached ({ intent }: Round, inbound: Header, session: Header[]): Expectation[] {
  return intent.expectations.filter(({ source = inbound.source, className = inbound.bodyClass, target }) =>
    source === inbound.source && className === inbound.bodyClass &&
    !session.some(header => header.target === target && header.status === 'completed'))
}

/** Reads the bodies of these inbound messages, so that conditions can be tested on them. */
export async function readConditions (round: Round, inbounds: Header[]): Promise<Applies> {
  if (inbounds.length === 0) return unread
  const [{ rows }, tests] = await Promise.all([bodiesOf(round.source, inbounds), testsOf(round)])
  const bodies = new Map(round.rowsOf({ rows }, 'bodies').map(body => [body.ref, body]))
  const offsetMs = (round.cursor.utcOffsetMinutes ?? 0) * 60_000
  return ({ when }, { bodyClass, bodyId, source, created }) => {
    const body = bodies.get(bodyRef(bodyClass, bodyId))
    if (when === undefined || body === undefined) return when === undefined || null
    const localTime = shifted(created, offsetMs).slice(0, 19).replace('T', ' ')
    return tests.get(when)?.({ content: body, className: bodyClass, source, cut: body.cut, localTime }).holds ?? null
  }
}

/** Compiled once a poll, with the lookup tables as they then stand. */
const testsOf = memoised(async ({ source, intent }: Round) => {
  const conditions = intent.expectations.flatMap(({ when }) => when ?? [])
  const definitions = await source.definitions([], conditions)
  return new Map(conditions.map(when => [when, compileCondition(when, definitions)]))
})
