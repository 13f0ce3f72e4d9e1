import type { XmlElement } from '@rgrove/parse-xml'
import { activitiesOf, assignmentsIn, holdsCode, isTrue, namesIn, tablesIn } from './assignments.ts'
import type { Defined, ProcessDefinition } from './types.ts'

/** What a BPL's `process` element calls, transforms and assigns. Its ObjectScript is read for names, and never run. */
export function parseProcess (element: XmlElement, defined: Defined): ProcessDefinition {
  const activities = activitiesOf(element)
  return {
    ...defined,
    calls: activities.filter(activity => activity.element.name === 'call').map(({ element: { attributes } }) =>
      ({ name: attributes.name ?? '', target: attributes.target ?? '', async: isTrue(attributes.async ?? '1') })),
    transforms: namesIn(activities, 'transform', 'class'),
    rules: namesIn(activities, 'rule', 'rule'),
    assignments: assignmentsIn(activities),
    tables: tablesIn(activities),
    opaque: holdsCode(activities)
  }
}
