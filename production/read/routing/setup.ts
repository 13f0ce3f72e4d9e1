import { statSync } from 'node:fs'
import { mergeDefinitions } from '../../model/definitions/parse.ts'
import { partsOfRule } from '../../model/definitions/rule.ts'
import { type Definitions, noDefinitions, type RuleDefinition } from '../../model/definitions/types.ts'
import { commaList } from '../../model/definitions/xml.ts'
import { docTypeOf } from '../../model/hl7/doc-type.ts'
import { field } from '../../model/hl7/message.ts'
import { InputError } from '../../model/input-error.ts'
import { HL7_CLASS } from '../../model/records.ts'
import { compileRule } from '../../model/rules/compile.ts'
import { compileRouter } from '../../model/rules/router.ts'
import type { Route, RoutedMessage } from '../../model/rules/types.ts'
import { effectiveSetting, findItem, findRule, linksOf } from '../../model/settings.ts'
import { readDefinitions } from './files.ts'
import type { FileMessage } from './messages.ts'

/** What neither a rule nor a message file says. `lookup`, `with`, `production` and `schema` may be paths. */
export interface RoutingOptions {
  source?: string
  schema?: string
  /** A schema category's name that is never taken for a file's. */
  category?: string
  lookup?: string[]
  with?: string[]
  production?: string
  router?: string
  rule?: string
  class?: string
  at?: string
}

export interface Routing {
  rule: RuleDefinition
  definitions: Definitions
  /** Set when a production was given. */
  router: string | undefined
  route: Route
  /** The message as the router would meet it. To compare two rules, give both the same one. */
  meet (message: FileMessage): RoutedMessage
}

/** Loads a rule and everything that the options name, and compiles it. */
export function loadRouting (rulePath: string, flags: RoutingOptions, warn: (line: string) => void = () => {}): Routing {
  const own = readDefinitions(rulePath)
  const schemaFile = flags.schema && isFileName(flags.schema) ? holding(flags.schema, 'schemas', 'HL7 schema') : undefined
  const given = mergeDefinitions(
    ...(flags.with ?? []).map(readDefinitions),
    own,
    ...(flags.lookup ?? []).map(path => ({ ...noDefinitions(), lookups: holding(path, 'lookups', 'lookup table').lookups })),
    schemaFile ?? noDefinitions()
  )
  const production = flags.production === undefined ? undefined : holding(flags.production, 'productions', 'production')
  const definitions = production ? { ...mergeDefinitions(production, given), productions: production.productions } : given
  if (production && production.productions.length > 1) throw new InputError(`${flags.production} holds several productions. Give the file of one.`)
  for (const [option, name] of [['--router', flags.router], ['--source', production && flags.source]]) {
    if (name === undefined || findItem(definitions, name)) continue
    throw new InputError(definitions.productions.length === 0 ? `${option} needs --production.` : `${option}: the production has no item ${name}.`)
  }
  const ruleNameOf = (item: string) => effectiveSetting(definitions, item, 'BusinessRuleName')?.value.trim() ?? ''
  const rule = chooseRule(own, rulePath, flags.rule ?? (flags.router && own.rules.length > 1 ? ruleNameOf(flags.router) : undefined))
  const router = flags.router ?? chooseRouter(definitions, rule, ruleNameOf, production !== undefined)
  if (router && ruleNameOf(router) !== rule.name) warn(`${router} names the rule ${ruleNameOf(router) || '(none)'}; using ${rule.name} instead.`)
  const route = router ? compileRouter(definitions, router, rule) : compileRule(rule, definitions)
  const category = schemaFile ? schemaFile.schemas.at(-1)!.name : flags.category ?? flags.schema
  return { rule, definitions, router, route, meet: meeting({ rule, definitions, router }, { ...flags, schema: category }) }
}

const isFileName = (text: string) => /[\\/]|\.xml$/i.test(text) || statSync(text, { throwIfNoEntry: false })?.isFile() === true

function holding (path: string, kind: 'schemas' | 'lookups' | 'productions', noun: string): Definitions {
  const definitions = readDefinitions(path)
  if (definitions[kind].length === 0) throw new InputError(`${path} holds no ${noun}.`)
  return definitions
}

function chooseRule (own: Definitions, path: string, name: string | undefined): RuleDefinition {
  const rule = name === undefined ? own.rules.length === 1 && own.rules[0] : findRule(own, name)
  if (rule) return rule
  if (own.rules.length === 0) throw new InputError(`${path} holds no rule: there is no RuleDefinition in it.`)
  const problem = name === undefined ? 'several rules' : `no rule ${name}`
  throw new InputError(`${path} holds ${problem}. Pass --rule with one of: ${own.rules.map(each => each.name).join(', ')}.`)
}

function chooseRouter (definitions: Definitions, rule: RuleDefinition, ruleNameOf: (item: string) => string, required: boolean) {
  const names = [...new Set(definitions.productions.flatMap(production => production.items.map(item => item.name)))]
  const routers = names.filter(name => ruleNameOf(name) === rule.name)
  if (routers.length === 1 || (routers.length === 0 && !required)) return routers[0]
  const choices = routers.length > 0 ? routers : names.filter(name => ruleNameOf(name) !== '')
  throw new InputError(`${routers.length > 0 ? 'Several items use' : 'No item uses'} the rule ${rule.name}. ` +
    `Pass --router${choices.length > 0 ? ` with one of: ${choices.join(', ')}` : ''}.`)
}

/**
 * A file does not say who sent a message, under which schema, or as which class. Where the options do not either, the likeliest
 * value is used and marked as a guess, so that any result that leans on it is uncertain.
 */
function meeting ({ rule, definitions, router }: Pick<Routing, 'rule' | 'definitions' | 'router'>, flags: RoutingOptions): Routing['meet'] {
  const constraints = partsOfRule(rule, true).flatMap(part => 'constraints' in part ? part.constraints : [])
  const named = (name: string) => [...new Set(constraints.filter(each => each.name === name).flatMap(each => commaList(each.value)))]
  const only = (names: string[]) => names.length === 1 ? names[0] : undefined
  const senders = definitions.productions.flatMap(production => production.items)
    .filter(item => router !== undefined && linksOf(definitions, item).includes(router)).map(item => item.name)

  const source = flags.source ?? only(senders) ?? only(named('source'))
  const bodyClass = flags.class ?? only(named('msgClass').filter(name => name !== HL7_CLASS)) ?? ''
  const setting = source === undefined ? undefined : effectiveSetting(definitions, source, 'MessageSchemaCategory')
  const serviceCategory = setting?.layer !== 'class-default' ? setting?.value : undefined
  const categories = named('docCategory')
  const guessed = {
    source: flags.source === undefined && source !== undefined ? `The source is taken to be ${source}. Pass --source` : undefined,
    className: flags.class === undefined && bodyClass !== '' ? `The body class is taken to be ${bodyClass}. Pass --class` : undefined
  }
  const categoryKnown = flags.schema !== undefined || (serviceCategory !== undefined && flags.source !== undefined)

  return ({ content, unreliable }) => {
    const facts = { source, localTime: flags.at, unreliable }
    if (content.kind !== 'hl7') return { ...facts, content, className: bodyClass, guessed }
    const category = flags.schema ?? serviceCategory ?? only(categories) ?? /^2\.\d(\.\d)?/.exec(field(content.text, 'MSH:12.1'))?.[0] ?? '2.5'
    const guess = categoryKnown ? undefined : `The schema category is taken to be ${category || 'empty'}; the service sets it, not MSH-12. Pass --schema`
    return {
      ...facts,
      content: { ...content, docType: docTypeOf(content.text, category, definitions.schemas) },
      className: flags.class ?? HL7_CLASS,
      guessed: { source: guessed.source, category: guess }
    }
  }
}
