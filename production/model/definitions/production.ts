import type { XmlElement } from '@rgrove/parse-xml'
import type { DefaultSetting, Defined, ProductionDefinition, Setting } from './types.ts'
import { attribute, childrenOf, isOn, requiredAttribute, type XmlBlock } from './xml.ts'

export function parseProduction (element: XmlElement, defined: Defined, block: XmlBlock): ProductionDefinition {
  const settingsOf = (owner: XmlElement): Setting[] => childrenOf(owner, 'Setting')
    .map(setting => ({ target: attribute(setting, 'Target'), name: requiredAttribute(setting, 'Name', block), value: setting.text }))
  const name = attribute(element, 'Name') || defined.name
  return {
    ref: `class:${name}`,
    name,
    settings: settingsOf(element),
    items: childrenOf(element, 'Item').map(item => {
      const className = requiredAttribute(item, 'ClassName', block)
      const itemName = attribute(item, 'Name') || className
      return {
        ref: `item:${itemName}`,
        name: itemName,
        className,
        enabled: isOn(item.attributes.Enabled ?? 'true'),
        poolSize: Number.parseInt(item.attributes.PoolSize ?? '1', 10) || 0,
        category: attribute(item, 'Category'),
        schedule: attribute(item, 'Schedule'),
        settings: settingsOf(item)
      }
    })
  }
}

export const parseDefaults = (element: XmlElement, block: XmlBlock): DefaultSetting[] => childrenOf(element, 'item').map(item => ({
  production: attribute(item, 'production') || '*',
  item: attribute(item, 'item') || '*',
  className: attribute(item, 'class') || '*',
  setting: requiredAttribute(item, 'setting', block),
  value: item.attributes.value ?? item.text
}))
