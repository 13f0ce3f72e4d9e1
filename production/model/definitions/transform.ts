import type { XmlElement } from '@rgrove/parse-xml'
import { activitiesOf, assignmentsIn, holdsCode, namesIn, tablesIn } from './assignments.ts'
import type { Defined, TransformDefinition } from './types.ts'

/** What a DTL's `transform` element assigns, looks up and calls. Its ObjectScript is read for names, and never run. */
export function parseTransform (element: XmlElement, defined: Defined): TransformDefinition {
  const { sourceClass = '', targetClass = '', sourceDocType = '', targetDocType = '', create } = element.attributes
  const activities = activitiesOf(element)
  return {
    ...defined,
    sourceClass,
    targetClass,
    sourceDocType,
    targetDocType,
    create: create === 'copy' || create === 'existing' ? create : 'new',
    assignments: assignmentsIn(activities),
    subtransforms: namesIn(activities, 'subtransform', 'class'),
    tables: tablesIn(activities),
    opaque: holdsCode(activities)
  }
}
