import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff'
import { parseDefinitions } from '../../production/model/definitions/parse.ts'
import { InputError } from '../../production/model/input-error.ts'
import { replaceLiteralInSource } from '../../production/model/rules/edit.ts'
import { isMasked, quote } from '../../production/model/sensitive.ts'
import type { Source } from '../../production/read/source.ts'
import { sameRule } from '../../production/write/rule.ts'
import { Refusal } from '../refusal.ts'
import type { RuleChange } from './change.ts'
import type { Step } from './plan.ts'

const DEFINITION = /<ruleDefinition\b[^]*<\/ruleDefinition>/

export async function ruleStep (source: Source, change: RuleChange): Promise<Step> {
  const { rule } = change
  const document = await source.document(`${rule}.cls`)
  if (!document || !DEFINITION.test(document.text)) throw new InputError(`There is no rule class ${rule} that can be read.`)
  const was = document.text
  const edited = change.kind === 'edit-rule' ? withLiteral(was, change) : withDefinition(was, change.source, rule)
  if (isMasked(edited) && !isMasked(was)) throw new InputError('The candidate holds a masked value. Use the value itself.')
  if (sameRule(was, edited)) throw new Refusal('no_change', `${rule} is already as the candidate has it.`)
  return {
    title: `Edit the rule ${rule}`,
    differences: [{ kind: 'text', name: `${rule}.cls`, diff: diffOf(`${rule.replaceAll('.', '/')}.cls`, was, edited) }],
    checks: [],
    write: { kind: 'rule', rule, revision: document.revision, was, source: edited }
  }
}

/** As `git apply` and `patch -p1` read it. Atelier gives a class without the line end that its file has. */
export function diffOf (path: string, before: string, after: string): string {
  const ended = (text: string): string => text.replace(/(?<!\n)$/, '\n')
  return createTwoFilesPatch(`a/${path}`, `b/${path}`, ended(before), ended(after), undefined, undefined,
    { context: 3, headerOptions: FILE_HEADERS_ONLY })
}

function withLiteral (was: string, { rule, from, to }: { rule: string, from: string, to: string }): string {
  const edited = replaceLiteralInSource(was, from, to)
  if (edited === null) {
    throw new InputError(`${quote(from)} must stand in exactly one condition of ${rule}, and its replacement be one line.`)
  }
  return edited
}

/** Replay sees only the rule's definition, so a candidate may change nothing else: code around it would be deployed untried. */
function withDefinition (was: string, candidate: string, rule: string): string {
  const text = candidate.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n')
  const { rules } = parseDefinitions(text, 'the candidate')
  const definition = DEFINITION.exec(text)?.[0]
  if (rules.length !== 1 || definition === undefined) {
    throw new InputError(`The candidate must hold one rule, and it holds ${rules.length}.`)
  }
  const code = (classText: string): string => classText.replace(DEFINITION, '').replace(/^\s*\/\/.*$|\s+/gm, '')
  if (/^[^\S\r\n]*\}/m.test(definition) || (!/^\s*</.test(text) && code(text) !== code(was))) {
    throw new InputError(`The candidate differs from ${rule} outside its <ruleDefinition>, in its name or its code. A plan changes only the definition.`)
  }
  return was.replace(DEFINITION, () => was.includes('\r\n') ? definition.replaceAll('\n', '\r\n') : definition)
}
