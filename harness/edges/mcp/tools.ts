import type { Tool as Listing } from '@modelcontextprotocol/sdk/types.js'
import { z } from 'zod'
import { InputError } from '../../../production/model/input-error.ts'
import { localSymbols, productionDiff } from '../../iris-tools/checkout.ts'
import { dynamicDispatch, introspect, messageMap, subclassImplementations, tableInfo } from '../../iris-tools/classes.ts'
import { doc, info, search, symbols } from '../../iris-tools/code.ts'
import { credentialList, credentialManage } from '../../iris-tools/credentials.ts'
import { compile } from '../../iris-tools/development/compile.ts'
import { query } from '../../iris-tools/development/query.ts'
import { unitTests } from '../../iris-tools/development/unit-tests.ts'
import { checkConfig, history, stats, telemetryQuery, telemetryTrace } from '../../iris-tools/itself.ts'
import { kb, skill } from '../../iris-tools/knowledge.ts'
import { lookupManage, lookupTransfer } from '../../iris-tools/lookups.ts'
import { getLog } from '../../iris-tools/overflow.ts'
import { production, productionItem, ruleInfo } from '../../iris-tools/productions.ts'
import { interopQuery, messageBody } from '../../iris-tools/records.ts'
import type { Tool } from '../../iris-tools/tool.ts'
import { incidentTools } from './incident-tools.ts'
import { investigationTools } from './investigation-tools.ts'

/** Every tool. None issues a key, gives a grant, accepts a risk or a skill, or asks for unmasked data. */
export const GROUPS: Record<string, Tool[]> = {
  incidents: [...investigationTools, ...incidentTools],
  productions: [
    production, interopQuery, productionItem, productionDiff, messageBody, ruleInfo, lookupManage, lookupTransfer, credentialList,
    credentialManage, messageMap, checkConfig, getLog
  ],
  code: [doc, search, symbols, localSymbols, introspect, info, tableInfo, subclassImplementations, dynamicDispatch, checkConfig, getLog],
  development: [doc, compile, unitTests, query, checkConfig, getLog],
  self: [checkConfig, getLog, history, stats, telemetryQuery, telemetryTrace, skill, kb]
}

export const ALL_TOOLS = [...new Set(Object.values(GROUPS).flat())]

const ANNOTATIONS: Record<Tool['effect'], Listing['annotations']> = {
  reads: { readOnlyHint: true },
  records: { destructiveHint: false },
  changes: { destructiveHint: true }
}

/** Limits are enforced, with a message that states them. Listing each would cost the assistant tokens in every request. */
const UNLISTED = ['minLength', 'maxLength', 'pattern', 'minimum', 'maximum', 'exclusiveMinimum', 'minItems', 'maxItems', 'propertyNames']

/** From a list of groups and single tools, such as `incidents,productions,kb`. */
export function toolsNamed (list = 'incidents'): Tool[] {
  return [...new Set(list.split(',').map(name => name.trim()).flatMap(name => {
    const tools = name === 'all' ? ALL_TOOLS : Object.hasOwn(GROUPS, name) ? GROUPS[name]! : ALL_TOOLS.filter(tool => tool.name === name)
    if (tools.length === 0) throw new InputError(`Name tools, or the groups ${Object.keys(GROUPS).join(', ')} or all, with commas between.`)
    return tools
  }))]
}

export function listingOf ({ name, description, input, effect }: Tool): Listing {
  const { $schema: _, ...schema } = z.toJSONSchema(input, {
    io: 'input',
    override ({ jsonSchema }) {
      for (const keyword of UNLISTED) delete jsonSchema[keyword]
    }
  })
  // An argument that exists only to be refused with a reason is not offered.
  const properties = Object.entries(schema.properties ?? {}).filter(([, property]) => typeof property === 'object' && !property.not)
  const inputSchema = { ...schema, properties: Object.fromEntries(properties) } as Listing['inputSchema']
  return { name, description, inputSchema, annotations: ANNOTATIONS[effect] }
}
