import type { Assignment, TransformDefinition } from '../production/model/definitions/types.ts'
import type { Evidence } from '../production/model/evidence.ts'
import { compilePath } from '../production/model/hl7/path.ts'
import { isNumericPath } from '../production/model/hl7/message.ts'
import { valueOf } from '../production/model/identity.ts'
import type { Body, Header } from '../production/model/records.ts'
import { parseReturnValue } from '../production/model/rules/rule-log.ts'
import { findItem } from '../production/model/settings.ts'
import { memoised } from './memo.ts'
import { routingsOf } from './routings.ts'
import { bodyOf, isResend, sessionOf } from './session.ts'

/** A message's way through one transformation: the body that an item was given, and the body that it sent on. */
export interface Passage {
  name: string
  transform: TransformDefinition | undefined
  /** The other transformations between the same two bodies. What lay between them is not stored. */
  others: Array<TransformDefinition | undefined>
  request: Header
  onward: Header
  input: Body | undefined
  output: Body | undefined
}

export const passagesOf = memoised((evidence: Evidence): Passage[] => {
  const { requests } = sessionOf(evidence)
  const definitionOf = (name: string): TransformDefinition | undefined => evidence.definitions.transforms.find(one => one.name === name)
  return requests.filter(onward => !isResend(onward)).flatMap(onward => {
    const request = requests.findLast(header => header.target === onward.source && header.id < onward.id)
    if (request === undefined || (request.bodyClass === onward.bodyClass && request.bodyId === onward.bodyId)) return []
    const names = transformsOf(evidence, request, onward)
    const [input, output] = [bodyOf(evidence, request), bodyOf(evidence, onward)]
    return names.map(name => {
      const others = names.filter(other => other !== name).map(definitionOf)
      return { name, transform: definitionOf(name), others, request, onward, input, output }
    })
  })
})

function transformsOf (evidence: Evidence, request: Header, onward: Header): string[] {
  const { definitions } = evidence
  const routing = routingsOf(evidence).find(one => one.header === request)
  if (routing === undefined) {
    return definitions.processes.find(({ name }) => name === findItem(definitions, request.target)?.className)?.transforms ?? []
  }
  const sends = routing.ruleLog ? parseReturnValue(routing.ruleLog.returnValue) : routing.evaluation?.sends ?? []
  const turn = routing.onward.filter(header => header.target === onward.target).indexOf(onward)
  return sends.filter(send => send.target === onward.target)[turn]?.transforms ?? []
}

/** `PID:8` for `target.{PID:8}`, `Priority` for `source.Priority`. */
export const fieldOf = (path: string): string => path.replace(/^\w+\./, '').replace(/^\{(.*)\}$/, '$1')

/** A field of a body, by number, by name or as a property. Undefined when it cannot be read. */
export function readField ({ definitions }: Evidence, body: Body | undefined, field: string): string | undefined {
  if (body?.kind !== 'hl7') return body && valueOf(body, field)
  if (isNumericPath(field) && !body.cut) return valueOf(body, field)
  const read = compilePath(`{${field}}`, definitions.schemas)(body, body.cut)
  return 'value' in read ? read.value : undefined
}

/** Whether two fields are the same, or one is a part of the other. Only the names of HL7 fields ignore case. */
export function overlap (a: string, b: string): boolean {
  const [first = '', second = ''] = [a, b].map(field =>
    `${field.replaceAll('(1)', '').replace(/^[^:]*\.(?=\w{3}(\(\w*\))?:)/, '').replace(/:.*/, name => name.toLowerCase())}.`)
  return first.startsWith(second) || second.startsWith(first)
}

export const assignmentsTo = (transform: TransformDefinition, field: string): Assignment[] =>
  transform.assignments.filter(({ property }) => property.startsWith('target') && overlap(fieldOf(property), field))

/** Why today's class may not show what happened to the message, if it may not. */
export function doubtAbout ({ name, transform, others, onward, input, output }: Passage, fields: string[]): string | undefined {
  if (transform === undefined) return `The class ${name} is needed.`
  if (input === undefined || output === undefined) return `The bodies before and after ${name} are needed; they may have been purged.`
  if ((transform.changedAt ?? '') > onward.created) return `${name} was changed after the message passed. The version in force then would settle it.`
  const untouched = others.every(other => other?.create === 'copy' && !other.opaque && fields.every(field => assignmentsTo(other, field).length === 0))
  return untouched ? undefined : `Other transformations ran between the same two bodies. Trying ${name} alone on a copy would settle it.`
}
