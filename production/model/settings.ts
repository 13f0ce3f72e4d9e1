import { partsOfRule } from './definitions/rule.ts'
import type { DefaultSetting, Definitions, Item, RuleDefinition } from './definitions/types.ts'
import { commaList, isOn } from './definitions/xml.ts'
import type { HostType } from './records.ts'
import { isMasked } from './sensitive.ts'

export interface EffectiveSetting { value: string, layer: 'item' | 'system-default' | 'class-default', certain: boolean }

/** The initial values of IRIS's own classes. The first row whose pattern fits the class gives the value. */
const CLASS_DEFAULTS: Array<[className: RegExp, values: Record<string, string>]> = [
  [/^EnsLib\.HL7\.MsgRouter\./, { Validation: 'dm-z' }],
  [/^EnsLib\.HL7\.Operation\./, { ResponseTimeout: '30', GetReply: '1' }],
  [/HTTP|REST|SOAP/, { ResponseTimeout: '30' }],
  [/TCP/, { ResponseTimeout: '15' }],
  [/^/, {
    RetryInterval: '5',
    FailureTimeout: '15',
    ConnectTimeout: '5',
    ReplyCodeActions: '',
    NoFailWhileDisconnected: '0',
    AlertOnError: '0',
    AlertRetryGracePeriod: '0',
    QueueCountAlert: '0',
    QueueWaitAlert: '0',
    InactivityTimeout: '0',
    ArchiveIO: '0',
    Validation: '',
    BadMessageHandler: '',
    AlertOnBadMessage: '0',
    ActOnTransformError: '0',
    ActOnValidationError: '0',
    RuleLogging: 'r',
    MessageSchemaCategory: ''
  }]
]

/** Several items may share a name, and then the enabled one is the one that runs. */
export function findItem (definitions: Definitions, name: string): Item | undefined {
  const items = definitions.productions.flatMap(production => production.items.filter(item => item.name === name))
  return items.find(item => item.enabled) ?? items[0]
}

/**
 * The value in force: the item's own, else a system default, else the class's. Undefined when no layer that we know has one.
 * A class default is certain only when the system defaults were read and the class is IRIS's own, since a subclass may change it.
 */
export function effectiveSetting (definitions: Definitions, itemName: string, setting: string): EffectiveSetting | undefined {
  const item = findItem(definitions, itemName)
  if (!item) return undefined
  const own = item.settings.findLast(each => each.name === setting)
  const system = systemDefault(definitions, item, setting)
  const overridable = setting === 'Enabled' ? String(Number(item.enabled)) : setting === 'PoolSize' ? String(item.poolSize) : undefined
  if (own && overridable === undefined) return { value: own.value, layer: 'item', certain: !isMasked(own.value) }
  if (system) return { value: system.value, layer: 'system-default', certain: !isMasked(system.value) }
  if (overridable !== undefined) return { value: overridable, layer: 'item', certain: true }
  const value = CLASS_DEFAULTS.find(([pattern, values]) => pattern.test(item.className) && Object.hasOwn(values, setting))?.[1][setting]
  if (value === undefined) return undefined
  return { value, layer: 'class-default', certain: definitions.defaults !== null && /^Ens(Lib)?\./.test(item.className) }
}

/** A production's XML does not say what an item is, so this goes by the conventions of class names and settings. */
export function hostType (item: Item): HostType {
  for (const word of item.className.split('.').reverse()) {
    if (/Service(?![a-z])|Services$|^service$|^BS/.test(word)) return 'service'
    if (/Operation|^operation$|^BO(?![A-Z]{2})/.test(word)) return 'operation'
    if (/Process(?![a-z])|Processes$|^process$|Router|RoutingEngine|^BPL?(?![A-Z]{2})|^(Alert|Notification)Manager$/.test(word)) return 'process'
  }
  return item.settings.some(setting => setting.name === 'BusinessRuleName') ? 'process' : 'unknown'
}

/** The items that this one may send to, by its settings, its rule and its process. Calls made in code cannot be seen. */
export function linksOf (definitions: Definitions, item: Item): string[] {
  const valueOf = (setting: string) => effectiveSetting(definitions, item.name, setting)?.value ?? ''
  const settings = new Set(['TargetConfigNames', 'TargetConfigName', 'BadMessageHandler', ...item.settings.map(({ name }) => name).filter(namesItems)])
  const process = definitions.processes.find(each => each.name === item.className)
  const rules = new Set<RuleDefinition | undefined>([findRule(definitions, valueOf('BusinessRuleName'))])
  const links = [...settings].flatMap(setting => commaList(valueOf(setting)))
  for (const rule of rules) {
    for (const part of rule ? partsOfRule(rule, true) : []) {
      if ('targets' in part) links.push(...part.targets)
      if ('ruleName' in part) rules.add(findRule(definitions, part.ruleName))
    }
  }
  links.push(...(process?.calls ?? []).map(call => call.target).filter(target => !target.startsWith('@')))
  if (isOn(valueOf('AlertOnBadMessage')) && findItem(definitions, 'Ens.Alert')) links.push('Ens.Alert')
  return [...new Set(links)]
}

export const namesItems = (setting: string): boolean => /TargetConfigNames?$|^BadMessageHandler$/.test(setting)

export const findRule = (definitions: Definitions, name: string): RuleDefinition | undefined =>
  definitions.rules.find(rule => rule.name === name)

/** IRIS prefers a match on the class, then on the item, then on the production, and a qualified name to a bare one. */
function systemDefault (definitions: Definitions, item: Item, setting: string): DefaultSetting | undefined {
  const production = definitions.productions.find(each => each.items.includes(item))!.name
  const fits = (pattern: string, name: string) => pattern === '*' || pattern === name
  const rank = (each: DefaultSetting) =>
    (each.setting === setting ? 0 : 8) + (each.className === '*' ? 0 : 4) + (each.item === '*' ? 0 : 2) + (each.production === '*' ? 0 : 1)
  return (definitions.defaults ?? [])
    .filter(each => each.setting.replace(/^(Host|Adapter):/, '') === setting)
    .filter(each => fits(each.production, production) && fits(each.item, item.name) && fits(each.className, item.className))
    .sort((a, b) => rank(a) - rank(b))
    .at(-1)
}
