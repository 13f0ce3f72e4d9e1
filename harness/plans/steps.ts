import { parseDefinitions } from '../../production/model/definitions/parse.ts'
import type { Definitions } from '../../production/model/definitions/types.ts'
import { findItem } from '../../production/model/settings.ts'
import type { Source } from '../../production/read/source.ts'
import { sameRule } from '../../production/write/rule.ts'
import type { Write } from '../../production/write/types.ts'
import type { Production } from '../productions.ts'
import type { Change } from './change.ts'
import { isEnabled, itemStep, ownValue, productionState, productionStep, settingStep, withSetting } from './configuration-steps.ts'
import { credentialStep } from './credential-step.ts'
import { lookupStep, readTable } from './lookup-step.ts'
import { messageSteps } from './message-steps.ts'
import type { Step } from './plan.ts'
import { ruleStep } from './rule-step.ts'

export type Side = 'before' | 'after'

/** The writes that would make a change now. Made again later, they differ exactly when the plan is stale. */
export async function stepsFor (production: Production, change: Change, signal?: AbortSignal): Promise<Step[]> {
  const source = production.verifierSource
  if ('headers' in change) return await messageSteps(production, change, signal)
  if ('rule' in change) return [await ruleStep(source, change)]
  if ('table' in change) return [await lookupStep(source, change)]
  if ('id' in change) return [await credentialStep(production, change)]
  switch (change.kind) {
    case 'change-setting': return [await settingStep(source, change)]
    case 'enable-item': return [await itemStep(source, 'enable', change.item)]
    case 'disable-item': return [await itemStep(source, 'disable', change.item)]
    case 'restart-item': return [await itemStep(source, 'restart', change.item)]
    case 'start-production': return [await productionStep(source, 'start')]
    case 'stop-production': return [await productionStep(source, 'stop')]
    case 'update-production': return [await productionStep(source, 'update')]
    case 'recover-production': return [await productionStep(source, 'recover')]
  }
}

/** A write that leaves a state behind which can be read, exported and undone. */
export const isLasting = (write: Write): boolean =>
  write.kind === 'item' ? write.action !== 'restart' : write.kind === 'rule' || write.kind === 'lookup' || write.kind === 'setting'

/** Which side of a write the production shows now. Null when it shows neither, or the write leaves no state to read. */
export async function sideShown (source: Source, write: Write): Promise<Side | null> {
  const side = (isAfter: boolean, isBefore: boolean): Side | null => isAfter ? 'after' : isBefore ? 'before' : null
  if (write.kind === 'rule') {
    const text = (await source.document(`${write.rule}.cls`))?.text ?? ''
    return side(sameRule(text, write.source), sameRule(text, write.was))
  }
  if (write.kind === 'lookup') {
    const held = await readTable(source, write.table)
    const shows = (each: Side): boolean => write.entries.every(entry => (held.get(entry.key) ?? null) === entry[each])
    return side(shows('after'), shows('before'))
  }
  if (write.kind === 'production') {
    const state = await productionState(source)
    const ended = write.action === 'stop' || write.action === 'recover' ? ['stopped', 'suspended'] : ['running']
    return side(ended.includes(state), state === write.state)
  }
  if (write.kind === 'message' || write.kind === 'credential') return null
  const definitions = await source.definitions([])
  const item = findItem(definitions, write.item)
  if (!item) return null
  if (write.kind === 'setting') return side(ownValue(item, write.setting) === write.to, ownValue(item, write.setting) === write.was)
  return side(isEnabled(definitions, write.item) === (write.action !== 'disable'), true)
}

/** A copy of the definitions as they are on one side of a write. */
export function definitionsOn (definitions: Definitions, write: Write, side: Side): Definitions {
  if (write.kind === 'setting') return withSetting(definitions, write, side === 'after' ? write.to : write.was)
  if (write.kind === 'rule') {
    const { rules } = parseDefinitions(side === 'after' ? write.source : write.was, `${write.rule}.cls`)
    return { ...definitions, rules: [...definitions.rules.filter(({ name }) => name !== write.rule), ...rules] }
  }
  if (write.kind !== 'lookup') return definitions
  const entries = new Map(definitions.lookups.find(({ name }) => name === write.table)?.entries)
  for (const { key, [side]: value } of write.entries) {
    if (value === null) entries.delete(key)
    else entries.set(key, value)
  }
  const table = { ref: `lookup:${write.table}`, name: write.table, entries: [...entries] }
  return { ...definitions, lookups: [...definitions.lookups.filter(({ name }) => name !== write.table), table] }
}
