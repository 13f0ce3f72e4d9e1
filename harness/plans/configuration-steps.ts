import type { Definitions, Item } from '../../production/model/definitions/types.ts'
import { isOn } from '../../production/model/definitions/xml.ts'
import { InputError } from '../../production/model/input-error.ts'
import { isMasked } from '../../production/model/sensitive.ts'
import { effectiveSetting } from '../../production/model/settings.ts'
import type { Source } from '../../production/read/source.ts'
import type { ItemWrite, ProductionWrite, SettingWrite } from '../../production/write/types.ts'
import { redactSecrets } from '../access/secrets.ts'
import { digestOf } from '../digest.ts'
import { Refusal } from '../refusal.ts'
import type { ChangeOf } from './change.ts'
import type { Step } from './plan.ts'

/** Settings of IRIS's own hosts. Any other that no item shows must be placed by the person who plans. */
const HOST_SETTINGS = new Set([
  'PoolSize', 'RetryInterval', 'FailureTimeout', 'ReplyCodeActions', 'NoFailWhileDisconnected', 'AlertOnError', 'AlertRetryGracePeriod',
  'QueueCountAlert', 'QueueWaitAlert', 'InactivityTimeout', 'ArchiveIO', 'Validation', 'BadMessageHandler', 'AlertOnBadMessage',
  'RuleLogging', 'ActOnTransformError', 'ActOnValidationError', 'MessageSchemaCategory', 'BusinessRuleName', 'TargetConfigNames',
  'GetReply', 'Framing', 'AckMode'
])
const ADAPTER_SETTINGS = new Set([
  'IPAddress', 'Port', 'HTTPServer', 'HTTPPort', 'URL', 'Credentials', 'SSLConfig', 'ConnectTimeout', 'ResponseTimeout', 'StayConnected',
  'FilePath'
])
const LIFE_CYCLE = {
  start: { from: ['stopped', 'suspended'], after: 'running' },
  stop: { from: ['running'], after: 'stopped' },
  update: { from: ['running'], after: 'running, with every pending change in force' },
  recover: { from: ['troubled'], after: 'suspended or stopped, and able to start' }
}

export async function settingStep (source: Source, { item: name, setting, to, target }: ChangeOf<'change-setting'>): Promise<Step> {
  const definitions = await source.definitions([])
  const item = itemNamed(definitions, name)
  requireSettable(definitions, item, setting, to)
  const was = ownValue(item, setting)
  if (was === to) throw new Refusal('no_change', `${setting} of ${name} is already so.`)
  const write: SettingWrite = {
    kind: 'setting',
    item: name,
    target: targetOf(definitions, item, setting, target),
    setting,
    was,
    to,
    revision: revisionOf(definitions)
  }
  const inForce = (each: Definitions): string | null => effectiveSetting(each, name, setting)?.value ?? null
  return {
    title: `${to === null ? 'Remove the item\'s own value of' : 'Change'} ${setting} of ${name}`,
    differences: [{ kind: 'state', name, setting, before: inForce(definitions), after: inForce(withSetting(definitions, write, to)) }],
    checks: [],
    write
  }
}

export async function itemStep (source: Source, action: ItemWrite['action'], name: string): Promise<Step> {
  const definitions = await source.definitions([])
  itemNamed(definitions, name)
  const enabled = isEnabled(definitions, name)
  if (action === 'restart' && !enabled) throw new Refusal('not_possible', `${name} is disabled, so it has no jobs to restart. Enable it.`)
  if (action !== 'restart') {
    if (enabled === (action === 'enable')) throw new Refusal('no_change', `${name} is already ${action}d.`)
    requireNoWildcard(definitions, name, 'Enabled')
  }
  const [setting, before, after] = action === 'restart'
    ? ['jobs', 'the present ones', 'new ones']
    : ['Enabled', String(enabled), String(!enabled)]
  return {
    title: `${capitalised(action)} ${name}`,
    differences: [{ kind: 'state', name, setting, before, after }],
    checks: [],
    write: { kind: 'item', action, item: name, revision: revisionOf(definitions) }
  }
}

export async function productionStep (source: Source, action: ProductionWrite['action']): Promise<Step> {
  const [{ production }, definitions, state] = await Promise.all([source.origin(), source.definitions([]), productionState(source)])
  const { from, after } = LIFE_CYCLE[action]
  if (!from.includes(state)) {
    throw new Refusal('not_possible', `${production} is ${state}. To ${action} it, it must be ${from.join(' or ')}.`)
  }
  return {
    title: `${capitalised(action)} the production ${production}`,
    differences: [{ kind: 'state', name: production, setting: 'state', before: state, after }],
    checks: [],
    write: { kind: 'production', action, state, revision: revisionOf(definitions) }
  }
}

export const productionState = async (source: Source): Promise<string> => (await source.readings([])).rows.at(-1)?.production ?? 'unknown'

export const isEnabled = (definitions: Definitions, item: string): boolean =>
  isOn(effectiveSetting(definitions, item, 'Enabled')?.value ?? '')

export const ownValue = (item: Item, setting: string): string | null =>
  setting === 'PoolSize' ? String(item.poolSize) : item.settings.findLast(({ name }) => name === setting)?.value ?? null

/** A copy of the definitions in which the item's own value is `value`. */
export function withSetting (definitions: Definitions, { item: name, target, setting }: SettingWrite, value: string | null): Definitions {
  const changed = (item: Item): Item => setting === 'PoolSize'
    ? { ...item, poolSize: Number(value) }
    : {
        ...item,
        settings: [...item.settings.filter(each => each.name !== setting), ...value === null ? [] : [{ target, name: setting, value }]]
      }
  const productions =
    definitions.productions.map(each => ({ ...each, items: each.items.map(item => item.name === name ? changed(item) : item) }))
  return { ...definitions, productions }
}

export const capitalised = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1)

const revisionOf = ({ productions, defaults }: Definitions): string =>
  `${productions[0]?.revision} ${digestOf(defaults?.map(each => JSON.stringify(each)).sort() ?? null).slice(0, 16)}`

function itemNamed (definitions: Definitions, name: string): Item {
  const [item, twin] = definitions.productions.flatMap(({ items }) => items).filter(each => each.name === name)
  if (!item) throw new InputError(`The production has no item named ${name}.`)
  if (twin) throw new Refusal('not_possible', `Several items are named ${name}, and a plan must name exactly one.`)
  return item
}

function requireSettable (definitions: Definitions, item: Item, setting: string, to: string | null): void {
  if (setting === 'Enabled') throw new InputError('Enable or disable the item instead of setting Enabled.')
  if (redactSecrets({ setting, value: 'value' }).value !== 'value') {
    throw new InputError(`${setting} holds a secret, and a plan is stored and shown. Change it in the Management Portal.`)
  }
  if (to !== null && isMasked(to)) throw new InputError('The new value is masked. Use the value itself.')
  if (item.settings.filter(({ name }) => name === setting).length > 1) {
    throw new Refusal('not_possible', `${item.name} has ${setting} twice.`)
  }
  if (setting !== 'PoolSize') return
  if (!/^(0|[1-9]\d{0,3})$/.test(to ?? '')) throw new InputError('PoolSize is a whole number.')
  requireNoWildcard(definitions, item.name, setting)
  if (effectiveSetting(definitions, item.name, setting)?.layer === 'system-default') {
    throw new Refusal('not_possible',
      `A system default overrides the PoolSize of ${item.name}, so changing the item's own would do nothing.`)
  }
}

/** Where a system default supplies the value, IRIS rewrites that row, and with it every item that the row fits. */
function requireNoWildcard (definitions: Definitions, item: string, setting: string): void {
  if (definitions.defaults === null) {
    throw new Refusal('wildcard_default',
      `The system defaults cannot be read, so a wildcard might carry ${setting} of ${item} to other items.`)
  }
  const labelled = definitions.defaults.map(each => ({ ...each, value: each.item === '*' || each.production === '*' ? 'shared' : 'own' }))
  if (effectiveSetting({ ...definitions, defaults: labelled }, item, setting)?.value === 'shared') {
    throw new Refusal('wildcard_default',
      `${setting} of ${item} comes from a wildcard system default, which would carry the change to other items.`)
  }
}

function targetOf (
  definitions: Definitions, item: Item, setting: string, given: SettingWrite['target'] | undefined
): SettingWrite['target'] {
  const shownBy = (items: Item[]): string | undefined =>
    items.flatMap(({ settings }) => settings).find(({ name }) => name === setting)?.target
  const alike = definitions.productions.flatMap(({ items }) => items).filter(({ className }) => className === item.className)
  const target =
    shownBy([item]) ?? given ?? shownBy(alike) ?? (HOST_SETTINGS.has(setting) ? 'Host' : ADAPTER_SETTINGS.has(setting) ? 'Adapter' : '')
  if (target === 'Host' || target === 'Adapter') return target
  throw new InputError(`${item.name} has no setting ${setting} yet. Check the spelling, and say whether it belongs to the Host or the Adapter.`)
}
