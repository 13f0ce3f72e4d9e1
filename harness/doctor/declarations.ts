import { randomInt } from 'node:crypto'
import { effectiveSetting, findItem } from '../../production/model/settings.ts'
import type { Source } from '../../production/read/source.ts'
import type { Production } from '../productions.ts'
import { tried, type DoctorCheck } from './check.ts'

/** Holds what the configuration declares against the production. A mistake here costs evidence and does no harm, so it only warns. */
export async function checkDeclarations (production: Production, source: Source, signal: AbortSignal): Promise<DoctorCheck[]> {
  const { probes = [], expectations = [], declaredSettings = [] } = production.connection ?? {}
  const definitions = await source.definitions()
  const items = definitions.productions[0]?.items ?? []
  const setting = (item: string, name: string): string => effectiveSetting(definitions, item, name)?.value ?? ''
  const checks = [
    await tried('Rules', () => {
      const named = new Set(items.map(item => setting(item.name, 'BusinessRuleName')).filter(Boolean))
      const unread = [...named].filter(name => !definitions.rules.some(rule => rule.name === name))
      return unread.length > 0 ? ['warning', `Cannot read ${unread.join(', ')}.`] : ['ok', `${named.size} named, and each can be read.`]
    }),
    await tried('Message index', () => {
      const bare = items.filter(item => item.className.startsWith('EnsLib.HL7.Service.') &&
        effectiveSetting(definitions, item.name, 'SearchTableClass')?.value === '')
      if (bare.length === 0) return ['ok', 'No HL7 service has its search table switched off.']
      return ['warning', `No search table is set on ${bare.map(item => item.name).join(', ')}. Their messages may be found only by a scan.`]
    }),
    await tried('Expectations', () => {
      const named = [...expectations.flatMap(each => [each.source ?? [], each.target].flat()), ...declaredSettings.map(each => each.item)]
      const strangers = [...new Set(named)].filter(name => !findItem(definitions, name))
      if (strangers.length > 0) return ['warning', `The production has no item ${strangers.join(', ')}.`]
      return ['ok', expectations.length > 0 ? `${expectations.length} configured.` : 'None in the configuration. See "isaiah expect".']
    })
  ]
  for (const target of new Set(probes.map(probe => probe.target))) {
    checks.push(await tried(`Probe of ${target}`, async () => {
      if (!findItem(definitions, target)) return ['warning', `The production has no item ${target}, so this probe is never asked.`]
      const { rows: [receipt] } = await production.receipts([target], String(randomInt(1e14, 2e14)), signal)
      if (receipt?.status === 'absent') return ['ok', 'It answers, and denies a made-up id.']
      if (receipt?.status === 'unknown') return ['warning', `It cannot say that a made-up id is absent. ${receipt.text}`]
      return ['failed', 'It claims to know a made-up id, so its receipts prove nothing. Check how it uses the id.']
    }))
  }
  return checks
}
