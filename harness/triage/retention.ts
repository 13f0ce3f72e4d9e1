import { setImmediate } from 'node:timers/promises'
import type { Service } from '../service.ts'
import { changeCase, membersOf, readMark, saveMark, saveMember, timeAfter } from './store.ts'

/** Masks for good what old closed incidents quote: replies, ids, patches and notes. Their counts and decisions stay. */
export async function expireIncidents ({ ledger, mask, config: { retention: { days } } }: Service, signal: AbortSignal): Promise<void> {
  if (days === null) return
  const before = timeAfter(ledger, -days * 86_400)
  const old = ledger.all<{ id: string }>('SELECT id FROM incidents WHERE closedAt >= ? AND closedAt < ?', readMark<string>(ledger, 'expired') ?? '', before)
  for (const { id } of old) {
    changeCase(ledger, id, incident => {
      Object.assign(incident, mask(incident))
      for (const member of membersOf(ledger, id)) saveMember(ledger, mask(member))
    })
    await setImmediate(undefined, { signal })
  }
  saveMark(ledger, 'expired', before)
}
