import { mergeDefinitions, parseDefinitions } from '../../production/model/definitions/parse.ts'
import type { Definitions } from '../../production/model/definitions/types.ts'
import { HL7_CLASS } from '../../production/model/records.ts'
import type { RoutedMessage } from '../../production/model/rules/types.ts'

export const RESULT = [
  'MSH|^~\\&|LAB|NORTH|EHR|MAIN|20250102030405||ORU^R01|C1|P|2.5',
  'PID|1||100^^^A~200^^^B||SYNTHETIC^ONE||19700101|F',
  'OBR|1|ORD1||CBC',
  'OBX|1|NM|HGB||7.5||||||F',
  'OBX|2|NM|PLT||250||||||F',
  ''
].join('\r')

export const hl7 = (text = RESULT, docType = '2.5:ORU_R01'): RoutedMessage =>
  ({ content: { kind: 'hl7', docType, text }, className: HL7_CLASS, source: 'In' })

export const order = (fields: Record<string, string>): RoutedMessage =>
  ({ content: { kind: 'fields', fields }, className: 'Shop.Order', source: 'In' })

const escape = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('"', '&quot;')

export const when = (condition: string, ...steps: string[]): string => `<when condition="${escape(condition)}">${steps.join('')}</when>`
export const otherwise = (...steps: string[]): string => `<otherwise>${steps.join('')}</otherwise>`
export const rule = (name: string, ...parts: string[]): string => `<rule name="${name}">${parts.join('')}</rule>`
export const constraint = (name: string, value: string): string => `<constraint name="${name}" value="${value}"/>`
export const send = (target: string, transform = ''): string => `<send transform="${transform}" target="${target}"/>`
export const assign = (property: string, value: string): string => `<assign property="${property}" value="${escape(value)}"/>`
export const RETURN = '<return></return>'

export const classOf = (name: string, block: string, xml: string): string =>
  `/// Synthetic.\nClass ${name} Extends Ens.Base\n{\n\nXData ${block} [ XMLNamespace = "http://example.org" ]\n{\n${xml}\n}\n\n}\n`

export const ruleClassOf = (sets: string, name = 'Site.Rule'): string => classOf(name, 'RuleDefinition',
  `<ruleDefinition context="EnsLib.HL7.MsgRouter.RoutingEngine" production="Site.Production">\n${sets}\n</ruleDefinition>`)

export const ruleClass = (...steps: string[]): string => ruleClassOf(`<ruleSet>\n${steps.join('\n')}\n</ruleSet>`)

export const item = (name: string, className: string, settings: Record<string, string> = {}): string =>
  `<Item Name="${name}" ClassName="${className}" Enabled="true">${
    Object.entries(settings).map(([key, value]) => `<Setting Target="Host" Name="${key}">${escape(value)}</Setting>`).join('')}</Item>`

export const productionClass = (...items: string[]): string =>
  classOf('Site.Production', 'ProductionDefinition', `<Production Name="Site.Production">\n${items.join('\n')}\n</Production>`)

export const ROUTER = 'EnsLib.HL7.MsgRouter.RoutingEngine'
export const OPERATION = 'EnsLib.HL7.Operation.TCPOperation'
export const SERVICE = 'EnsLib.HL7.Service.TCPService'

export const defined = (...texts: string[]): Definitions => mergeDefinitions(...texts.map(text => parseDefinitions(text, 'sample')))
