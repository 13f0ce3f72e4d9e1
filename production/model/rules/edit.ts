import { isDeepStrictEqual } from 'node:util'
import { parseDefinitions } from '../definitions/parse.ts'
import { partsOfRule } from '../definitions/rule.ts'
import type { Clause, RuleDefinition } from '../definitions/types.ts'
import { readXml, wholeFile } from '../definitions/xml.ts'
import { nodesOf, tryExpression } from './expression.ts'

const WHEN = /<!--[^]*?(?:-->|$)|(<when(?:\s+(?!condition\b)[\w:]+\s*=\s*(?:"[^"]*"|'[^']*'))*\s+condition\s*=\s*)("[^"]*"|'[^']*')/g
const ESCAPES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' }

/** The strings and numbers written in a rule's conditions, each once. */
export const literalsOf = (rule: RuleDefinition): string[] =>
  [...new Set(clausesOf(rule).flatMap(clause => literalsIn(clause.condition)).map(literal => literal.value))]

/** A copy of the rule with one literal changed. Null unless exactly one condition holds it. `to` always stays one literal. */
export function replaceLiteral (rule: RuleDefinition, from: string, to: string): RuleDefinition | null {
  const copy = structuredClone(rule)
  const [clause, ...others] = clausesOf(copy).filter(each => literalsIn(each.condition).some(literal => literal.value === from))
  if (!clause || others.length > 0 || /[\p{Cc}\p{Cs}\uFFFE\uFFFF]/u.test(to)) return null
  clause.condition = rewritten(clause.condition!, from, to)
  return copy
}

/** The same change in the text of a class that holds one rule. Only the one attribute is rewritten. */
export function replaceLiteralInSource (classText: string, from: string, to: string): string | null {
  const [rule, ...others] = parseDefinitions(classText, 'rule').rules
  const wanted = rule && others.length === 0 ? replaceLiteral(rule, from, to) : null
  if (!wanted) return null
  const edited = classText.replace(WHEN, (whole, start?: string, quoted?: string) => {
    if (!start) return whole
    const condition = readXml(wholeFile(`<when condition=${quoted}/>`, 'rule')).attributes.condition!
    const changed = rewritten(condition, from, to)
    return changed === condition ? whole : `${start}"${changed.replace(/[&<>"]/g, character => ESCAPES[character]!)}"`
  })
  return isDeepStrictEqual(parseDefinitions(edited, 'rule').rules, [wanted]) ? edited : null
}

const clausesOf = (rule: RuleDefinition): Clause[] => partsOfRule(rule).filter(part => 'condition' in part)

/** A condition that is a bare `1` compares nothing, and an omitted argument is not written anywhere. */
function literalsIn (condition: string | null) {
  const expression = tryExpression(condition ?? '')
  if (expression.kind === 'broken' || expression.kind === 'number') return []
  return nodesOf(expression).filter(node => 'value' in node).filter(node => node.end > node.start)
}

function rewritten (condition: string, from: string, to: string): string {
  return literalsIn(condition).filter(literal => literal.value === from).reduceRight((text, { kind, start, end }) => {
    const literal = kind === 'number' && /^(0|[1-9]\d*)$/.test(to) ? to : `"${to.replaceAll('"', '""')}"`
    return text.slice(0, start) + literal + text.slice(end)
  }, condition)
}
