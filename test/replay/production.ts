import { mergeDefinitions, parseDefinitions } from '../../production/model/definitions/parse.ts'
import type { Definitions } from '../../production/model/definitions/types.ts'

export const FACILITY = 'HL7.{MSH:SendingFacility.NamespaceID}'

export const ruleXml = (...clauses: string[]): string =>
  `<ruleDefinition context="EnsLib.HL7.MsgRouter.RoutingEngine"><ruleSet>${clauses.map(each => `<rule>${each}</rule>`).join('')}</ruleSet></ruleDefinition>`

export const when = (condition: string, target: string, transform = ''): string =>
  `<when condition='${condition.replaceAll('&', '&amp;')}'><send target="${target}" transform="${transform}"/></when>`

export const lookupXml = (table: string, entries: Record<string, string>): string =>
  `<lookupTable>${Object.entries(entries).map(([key, value]) => `<entry table="${table}" key="${key}">${value}</entry>`).join('')}</lookupTable>`

export function itemXml (name: string, className: string, settings: Record<string, string> = {}): string {
  const inner = Object.entries(settings).map(([setting, value]) => `<Setting Target="Host" Name="${setting}">${value}</Setting>`)
  return `<Item Name="${name}" ClassName="${className}" Enabled="true" PoolSize="1">${inner.join('')}</Item>`
}

/** A service, a router on `Site.Rule` and three operations, unless `items` replaces one by name. */
export function productionXml (router: Record<string, string> = {}, items: Record<string, string> = {}): string {
  const all = {
    In: itemXml('In', 'EnsLib.HL7.Service.TCPService', { TargetConfigNames: 'Router', MessageSchemaCategory: '2.5' }),
    Router: itemXml('Router', 'EnsLib.HL7.MsgRouter.RoutingEngine', { BusinessRuleName: 'Site.Rule', Validation: '', ...router }),
    ...Object.fromEntries(['Lab', 'Ward', 'Bad'].map(name => [name, itemXml(name, 'EnsLib.HL7.Operation.TCPOperation')])),
    ...items
  }
  return `<Production Name="Site.Production">${Object.values(all).join('')}</Production>`
}

/** By file name, which also names a bare rule or transformation. */
export const definitionsOf = (files: Record<string, string>): Definitions =>
  ({ ...mergeDefinitions(...Object.entries(files).map(([file, text]) => parseDefinitions(text, `${file}.xml`))), defaults: [] })

export const admission = (facility: string, event = 'EVN|A01\r'): string =>
  `MSH|^~\\&|ADT|${facility}|EHR|HQ|20260101120000||ADT^A01|C1|P|2.5\r${event}PID|1||700||TESTER^ANN\rPV1|1|I\r`
