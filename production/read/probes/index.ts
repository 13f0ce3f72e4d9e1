import type { Window } from '../../model/evidence.ts'
import type { Receipt } from '../../model/records.ts'
import { quote } from '../../model/sensitive.ts'
import { unlessAborted } from '../cancellation.ts'
import { readReceiptsTable } from '../exports/receipts.ts'
import type { ProbeSettings } from '../settings.ts'
import type { Receipts } from '../source.ts'
import { fhirProbe } from './fhir.ts'
import { fileProbe } from './file.ts'
import { httpProbe } from './http.ts'
import { sqlProbe } from './sql.ts'
import { type Answer, type Probe, unknown } from './status.ts'

/** Nothing is opened until a target is asked about. Of several probes for one target, the first that can tell answers. */
export function openProbes (settings: ProbeSettings[]): { receipts: Receipts, close (): Promise<void> } {
  const opened = new Map<ProbeSettings, Probe>()

  async function ask (each: ProbeSettings, id: string, signal: AbortSignal | undefined, sent?: Window): Promise<Answer> {
    try {
      const probe = opened.get(each) ?? probeOf(each)
      opened.set(each, probe)
      return id === '' ? unknown('The message has no id to ask about.') : await unlessAborted(probe.ask(id, signal, sent), signal)
    } catch (error) {
      signal?.throwIfAborted()
      const { message, severity } = error as { message: string, severity?: string }
      // PostgreSQL's errors, which have a severity, may repeat a row's values.
      return unknown(`The look-up failed: ${severity ? quote(message) : message}`)
    }
  }

  async function receiptFrom (target: string, id: string, signal: AbortSignal | undefined, sent?: Window): Promise<Receipt[]> {
    let receipt: Receipt | undefined
    for (const each of settings.filter(probe => probe.target === target)) {
      receipt = { ref: `receipt:${target}:${id}`, target, id, via: each.kind, ...await ask(each, id, signal, sent) }
      if (receipt.status !== 'unknown') break
    }
    return receipt ? [receipt] : []
  }

  return {
    async receipts (targets, id, signal, sent) {
      return { rows: (await Promise.all([...new Set(targets)].map(target => receiptFrom(target, id, signal, sent)))).flat() }
    },
    async close () {
      await Promise.all([...opened.values()].map(probe => probe.close?.()))
      opened.clear()
    }
  }
}

function probeOf (settings: ProbeSettings): Probe {
  switch (settings.kind) {
    case 'http': return httpProbe(settings)
    case 'fhir': return fhirProbe(settings)
    case 'sql': return sqlProbe(settings)
    case 'file': return fileProbe(settings)
    case 'table': {
      const { file, target, destination = target, timeZone } = settings
      return { ask: (id, _, sent) => readReceiptsTable(file, id, { destination, timeZone, sent }) }
    }
  }
}
