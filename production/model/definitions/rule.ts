import type { XmlElement } from '@rgrove/parse-xml'
import { InputError } from '../input-error.ts'
import type { Clause, Defined, Foreach, Rule, RuleDefinition, Step } from './types.ts'
import { attribute, childrenOf, commaList, isOn, requiredAttribute, type XmlBlock } from './xml.ts'

/** An element outside the grammar is refused: skipping it could hide a send or a return. */
export function parseRule (element: XmlElement, defined: Defined, block: XmlBlock): RuleDefinition {
  const sets = partsOf(element).filter(child => child.name !== 'variable').map(set => {
    if (set.name !== 'ruleSet') throw misplaced(set, block)
    return {
      name: attribute(set, 'name'),
      effectiveBegin: attribute(set, 'effectiveBegin'),
      effectiveEnd: attribute(set, 'effectiveEnd'),
      steps: stepsOf(set, block)
    }
  })
  return {
    ...defined,
    context: attribute(element, 'context'),
    production: attribute(element, 'production'),
    variables: childrenOf(element, 'variable').map(variable => attribute(variable, 'name')),
    sets
  }
}

/** Every step and clause under these steps, in file order. */
export function * partsUnder (parts: ReadonlyArray<Step | Clause>, skipDisabled = false): Generator<Step | Clause> {
  for (const part of parts) {
    if (skipDisabled && 'disabled' in part && part.disabled) continue
    yield part
    if ('steps' in part) yield * partsUnder(part.steps, skipDisabled)
    else if ('clauses' in part) yield * partsUnder(part.clauses, skipDisabled)
  }
}

export const partsOfRule = (rule: RuleDefinition, skipDisabled = false): Array<Step | Clause> =>
  [...partsUnder(rule.sets.flatMap(set => set.steps), skipDisabled)]

const partsOf = (element: XmlElement) => childrenOf(element).filter(child => !['comment', 'annotation', 'description'].includes(child.name))

function stepsOf (parent: XmlElement, block: XmlBlock): Step[] {
  return partsOf(parent).filter(element => element.name === 'rule' || !isOn(attribute(element, 'disabled'))).map((element): Step => {
    switch (element.name) {
      case 'rule': return ruleOf(element, block)
      case 'foreach': return foreachOf(element, block)
      case 'send': return { kind: 'send', targets: commaList(attribute(element, 'target')), transforms: commaList(attribute(element, 'transform')) }
      case 'return': return { kind: 'return', value: element.text.trim() || attribute(element, 'value') }
      case 'assign': return { kind: 'assign', property: requiredAttribute(element, 'property', block), value: attribute(element, 'value') }
      case 'trace': case 'debug': return { kind: element.name, value: attribute(element, 'value') }
      case 'delete': return { kind: 'delete' }
      case 'delegate': return { kind: 'delegate', ruleName: requiredAttribute(element, 'ruleName', block) }
      default: throw misplaced(element, block)
    }
  })
}

const ruleOf = (element: XmlElement, block: XmlBlock): Rule => ({
  kind: 'rule',
  name: attribute(element, 'name'),
  disabled: isOn(attribute(element, 'disabled')),
  constraints: childrenOf(element, 'constraint')
    .map(constraint => ({ name: requiredAttribute(constraint, 'name', block), value: attribute(constraint, 'value') })),
  clauses: partsOf(element).filter(child => child.name !== 'constraint')
    .map(child => child.name === 'foreach' ? foreachOf(child, block) : clauseOf(child, block))
})

const foreachOf = (element: XmlElement, block: XmlBlock): Foreach => ({
  kind: 'foreach',
  path: requiredAttribute(element, 'propertypath', block),
  clauses: isOn(attribute(element, 'disabled')) ? [] : partsOf(element).map(child => clauseOf(child, block))
})

function clauseOf (element: XmlElement, block: XmlBlock): Clause {
  if (element.name !== 'when' && element.name !== 'otherwise') throw misplaced(element, block)
  const condition = element.name === 'when' ? requiredAttribute(element, 'condition', block) : null
  // A disabled clause keeps its place in the numbering and can never be entered.
  return { condition: isOn(attribute(element, 'disabled')) ? '0' : condition, steps: stepsOf(element, block) }
}

const misplaced = (element: XmlElement, block: XmlBlock) =>
  new InputError(`${block.place(element.start)}: a rule cannot have <${element.name}> inside <${(element.parent as XmlElement).name}>`)
