import { playOut } from '../../harness/triage/play-out.ts'
import { playDemoOperation } from '../../harness/triage/watch-operations.ts'
import type { Shell } from '../command.ts'
import { print, progress, table, type OutputOptions } from '../output.ts'

const CONNECTION = 'demo-erp'

/** Plays a script into the sandbox, watches it until nothing more happens by itself, and says how each failure ended. */
export async function runScript ({ service, call, signal }: Shell, script: 'quick' | 'full' | 'follow-up', flags: OutputOptions): Promise<void> {
  const { sessionIds, sent } = await call(playDemoOperation, { script })
  progress(`Sent ${sent} of the script's ${sessionIds.length} messages into the sandbox, a stand-in for IRIS${sent < sessionIds.length ? '; the rest were sent before' : ''}.`)
  progress(service.modelName ? `Checks go first, and ${service.modelName} takes what they leave open.` : 'No model is in use: checks decide.')
  const ends = await playOut(service, CONNECTION, sessionIds, { signal, progress })
  print(flags, ends.map(({ key, ...end }) => ({ message: key, ...end })), rows => [
    ...table([['MESSAGE', 'ACTION', 'POLICY', 'NOW', 'BY', 'INCIDENT', 'CITES'], ...rows.map(row =>
      [row.message ?? '', row.action, row.policy, row.state, row.investigator, row.incidentId, row.precedents.join(' ')])]),
    '',
    'Next: "isaiah incident show INCIDENT --demo", or "isaiah demo" for the console.'
  ])
}
