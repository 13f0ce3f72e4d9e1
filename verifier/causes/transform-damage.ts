import { z } from 'zod'
import type { Evidence } from '../../production/model/evidence.ts'
import { differences } from '../../production/model/identity.ts'
import type { Truth } from '../../production/model/rules/types.ts'
import { isMasked, quote } from '../../production/model/sensitive.ts'
import { part } from '../finding.ts'
import { assignmentsTo, doubtAbout, fieldOf, passagesOf, readField, type Passage } from '../passages.ts'
import { sessionOf } from '../session.ts'
import { check, found, not, same } from '../truth.ts'
import type { Cause } from '../types.ts'

interface Comparison { passage: Passage, damaged: Truth, before?: string, after?: string, detail: string }

export const transformDamage: Cause<{ transform: string, field: string }> = {
  id: 'transform_damage',
  title: 'Transformation damaged the content',
  summary: 'A field was right going into a transformation and wrong coming out.',
  example: 'The field went into the transformation as one value and came out as another.',
  stages: ['transform', 'reply', 'done'],
  subject: z.strictObject({ transform: part, field: part }),
  needsMore: true,
  suspects: evidence => passagesOf(evidence).flatMap(passage => {
    const { transform, input, output, name } = passage
    if (transform === undefined || input === undefined || output === undefined) return []
    const assigned = transform.assignments.filter(({ property }) => property.startsWith('target.')).map(({ property }) => fieldOf(property))
    const changed = transform.create === 'new' ? [] : differences(input, output).map(({ field }) => field)
    const unassigned = changed.filter(field => assignmentsTo(transform, field).length === 0)
    return [...assigned, ...unassigned].map(field => ({ transform: name, field }))
  }),
  check ({ transform, field }, evidence) {
    const claim = `${field} was whole going into ${transform} and is damaged coming out.`
    const comparison = worst(evidence, transform, field)
    if (comparison === undefined) {
      return [check(claim, found(false, sessionOf(evidence).headersWhole), [], {
        fails: `No message that ${transform} made is on record.`, unknown: 'All the message headers of the session are needed.'
      })]
    }
    const { passage, damaged, detail } = comparison
    const cited = [passage.input, passage.output, passage.transform, passage.request, passage.onward]
    return [check(claim, damaged, cited, { fails: detail, unknown: detail })]
  },
  advice ({ transform, field }, evidence) {
    const { before = '', after = '' } = worst(evidence, transform, field) ?? {}
    return {
      happened: `${transform} turned ${quote(before)} into ${quote(after)} in ${field}.`,
      next: 'Have the transformation fixed. Then list every message that passed through it, since others may be damaged too.',
      resend: { safe: 'after-fix', why: 'The stored outbound copy repeats the damage. Resend from before the transformation, as a correction agreed with the receiver.' }
    }
  }
}

function worst (evidence: Evidence, transform: string, field: string): Comparison | undefined {
  const comparisons = passagesOf(evidence).filter(({ name }) => name === transform).map(passage => compare(evidence, passage, field))
  return comparisons.find(one => one.damaged) ?? comparisons.find(one => one.damaged === null) ?? comparisons[0]
}

function compare (evidence: Evidence, passage: Passage, field: string): Comparison {
  const { transform, input, output, name } = passage
  const result = (damaged: Truth, detail: string): Comparison => ({ passage, damaged, detail })
  if (transform === undefined || input === undefined || output === undefined) return result(null, doubtAbout(passage, []) ?? '')
  const assignments = assignmentsTo(transform, field)
  const assignment = assignments.findLast(({ property }) => fieldOf(property) === field) ?? assignments.at(-1)
  if (assignment === undefined && transform.create === 'new') return result(false, `${name} does not write ${field}.`)
  if (assignment && (assignment.lookups.length > 0 || assignment.reads.length !== 1)) return result(false, `${name} is written to give ${field} a value of its own.`)
  const [from, to] = assignment ? [fieldOf(assignment.reads[0] ?? ''), fieldOf(assignment.property)] : [field, field]
  const [before, after] = [readField(evidence, input, from), readField(evidence, output, to)]
  if (before === undefined || after === undefined || readField(evidence, output, field) === undefined) {
    return result(input.cut || output.cut ? null : false, `${field} cannot be read in both bodies.`)
  }
  const changed = not(same(before, after))
  // Another part of the same field may be the one that changed.
  const elsewhere = from === to && field !== to && same(readField(evidence, input, field), readField(evidence, output, field))
  if (changed === false || elsewhere) return result(false, `${field} came out as it went in.`)
  const doubt = doubtAbout(passage, [from, to])
  if (doubt !== undefined) return result(null, doubt)
  const masked = `${from} and ${to} are needed unmasked.`
  if (changed === null) return result(null, masked)
  const plain = !transform.opaque && transform.subtransforms.length === 0 && !assignment?.conditional
  const meantToCopy = plain && (assignment === undefined || (assignment.copies && assignments.at(-1) === assignment))
  if (meantToCopy) return { ...result(true, ''), before, after }
  if (isMasked(before + after)) return result(null, masked)
  return looksDamaged(before, after)
    ? result(null, `${name} shortens ${field}, perhaps on purpose. The receiver's word on what it needs there would settle it.`)
    : result(false, `${name} is written to change ${field}.`)
}

/** Cut short, which is also how a lost time zone and broken Base64 look. */
const looksDamaged = (before: string, after: string): boolean => after !== '' && before.startsWith(after)
