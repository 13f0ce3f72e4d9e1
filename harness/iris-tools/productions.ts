import { z } from 'zod'
import { partsOfRule } from '../../production/model/definitions/rule.ts'
import { parseDefinitions } from '../../production/model/definitions/parse.ts'
import type { Definitions, Item } from '../../production/model/definitions/types.ts'
import { InputError } from '../../production/model/input-error.ts'
import { distinct } from '../../production/model/plain.ts'
import { effectiveSetting, findItem, hostType, linksOf } from '../../production/model/settings.ts'
import { text } from '../../production/read/cells.ts'
import { pendingUpdate } from '../plans/pending-update.ts'
import { Refusal } from '../refusal.ts'
import { classText } from './documents.ts'
import { planFor } from './planning.ts'
import { RULE_CLASSES } from './statements.ts'
import { className, defineTool, name, note, on, onServer, required, type ToolContext } from './tool.ts'

const LIFE_CYCLE = ['start', 'stop', 'update', 'recover'] as const
/** What decides how an item meets a failure, and is mostly left to a default. */
const USUAL_SETTINGS =
  ['Enabled', 'PoolSize', 'RetryInterval', 'FailureTimeout', 'ReplyCodeActions', 'AlertOnError', 'RuleLogging', 'Validation']

const isChange = (action: string): action is typeof LIFE_CYCLE[number] => LIFE_CYCLE.some(each => each === action)

export const production = defineTool({
  name: 'iris_production',
  description: 'The production\'s state, or whether it needs an update. start, stop, update and recover change nothing: they return a plan.',
  effect: 'records',
  input: onServer({
    action: z.enum(['status', 'check', 'needs_update', ...LIFE_CYCLE]).default('status'),
    production: className.optional(),
    full_status: z.boolean().default(false).describe('Also each item\'s state'),
    timeout: z.literal(10, 'a plan always gives jobs 10 seconds to stop').optional(),
    force: z.literal(false, 'jobs are never stopped by force').optional(),
    note: note.optional().describe('Why. A plan needs it')
  }),
  needs: input => isChange(input.action) ? on(input, 'plan', { writes: true }) : on(input, 'productions'),
  async run ({ action, production: asked, full_status: full }, context) {
    const source = await context.source()
    const { production, namespace, kind } = await source.origin()
    if (asked !== undefined && asked !== production) throw new InputError(`This connection's production is ${production}, not ${asked}.`)
    if (isChange(action)) return await planFor(context, { kind: `${action}-production` })
    if (action !== 'status') return { production, ...await pendingUpdate(await context.atelier()) }
    const { rows, gap } = await source.readings([])
    const { production: state = 'unknown', time = null, hosts = [] } = rows.at(-1) ?? {}
    const items = hosts.map(({ jobs: _jobs, queueHead: _head, ...host }) => host)
    return { production, namespace, kind, state, time, gap, ...full && { items } }
  }
})

export const productionItem = defineTool({
  name: 'iris_production_item',
  description: 'An item\'s settings in force, with where each comes from. enable, disable and set_settings change nothing: they return a plan.',
  effect: 'records',
  input: onServer({
    action: z.enum(['get_settings', 'set_settings', 'enable', 'disable', 'restart']),
    item: name,
    settings: z.record(name, z.union([z.string(), z.number()]).nullable()).optional()
      .describe('One setting. Write Adapter.Name or Host.Name for one that the item lacks; null removes it'),
    note: note.optional().describe('Why. A plan needs it')
  }),
  needs: input => input.action === 'get_settings' ? on(input, 'productions') : on(input, 'plan', { writes: true }),
  async run ({ action, item, settings }, context) {
    if (action === 'get_settings') return itemView(await (await context.source()).definitions([item]), item)
    if (action !== 'set_settings') return await planFor(context, { kind: `${action}-item`, item })
    const [first, second] = Object.entries(required(settings, 'settings'))
    if (!first || second) throw new InputError('Give exactly one setting. Each is a plan of its own, made after the one before is applied.')
    const [, target, setting = ''] = /^(?:(Host|Adapter)[.:])?(.*)$/.exec(first[0]) ?? []
    const to = first[1] === null ? null : String(first[1])
    return await planFor(context, { kind: 'change-setting', item, setting, to, ...target && { target: target as 'Host' | 'Adapter' } })
  }
})

export const ruleInfo = defineTool({
  name: 'iris_business_rule_info',
  description: 'List the rule classes with the items that use them, or get one\'s constraints, conditions and actions.',
  effect: 'reads',
  input: onServer({ action: z.enum(['list', 'get']), rule_name: className.optional() }),
  needs: input => on(input, 'productions'),
  async run ({ action, rule_name: asked }, context) {
    const definitions = await (await context.source()).definitions()
    const usedBy = (rule: string): string[] => itemsOf(definitions).map(item => item.name)
      .filter(item => effectiveSetting(definitions, item, 'BusinessRuleName')?.value === rule)
    if (action === 'list') {
      const names = distinct([...await ruleClasses(context), ...definitions.rules.map(rule => rule.name)]).sort()
      return { rules: names.map(rule => ({ rule, usedBy: usedBy(rule) })) }
    }
    const wanted = required(asked, 'rule_name')
    const [rule] = parseDefinitions(await classText(context, wanted), `${wanted}.cls`).rules
    if (!rule) throw new InputError(`${wanted} is a class, and no rule.`)
    const targets = distinct(partsOfRule(rule).flatMap(part => 'targets' in part ? part.targets : []))
    return { usedBy: usedBy(wanted), targets, definition: rule }
  }
})

export const itemsOf = (definitions: Definitions): Item[] => definitions.productions.flatMap(({ items }) => items)

async function ruleClasses ({ atelier }: ToolContext): Promise<string[]> {
  return (await (await atelier()).query(RULE_CLASSES.sql, RULE_CLASSES.parameters)).map(row => text(row.ClassName))
}

function itemView (definitions: Definitions, name: string): object {
  const item = findItem(definitions, name)
  if (!item) {
    throw new Refusal('not_found', `The production has no such item. It has: ${itemsOf(definitions).map(each => each.name).join(', ')}.`)
  }
  const defaults = (definitions.defaults ?? []).map(({ setting }) => setting.replace(/^(Host|Adapter):/, ''))
  const settings = distinct([...item.settings.map(each => each.name), ...defaults, ...USUAL_SETTINGS]).flatMap(setting => {
    const effective = effectiveSetting(definitions, name, setting)
    return effective ? [{ setting, ...effective, belongsTo: item.settings.findLast(each => each.name === setting)?.target }] : []
  })
  return { item: name, className: item.className, type: hostType(item), targets: linksOf(definitions, item), settings }
}
