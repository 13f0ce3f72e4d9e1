import type { Change } from '../../harness/plans/change.ts'
import { replayOperation } from '../../harness/plans/operations.ts'
import { trialLines } from '../../harness/plans/trial-lines.ts'
import { parseDefinitions } from '../../production/model/definitions/parse.ts'
import { InputError } from '../../production/model/input-error.ts'
import type { ServiceFlags } from '../command.ts'
import { print } from '../output.ts'
import { readText } from '../../production/read/routing/files.ts'
import { entriesIn } from './plan-changes.ts'
import { withServiceOf } from './plan-service.ts'

export interface HistoryFlags extends ServiceFlags { candidate?: string, rule?: string, limit?: number, days?: number, trace: boolean }

/** Replays a run's proposal, or a candidate's file, over a production's recorded messages. */
export function replayOverHistory (runId: string | undefined, flags: HistoryFlags): Promise<void> {
  const change = flags.candidate === undefined ? undefined : changeIn(flags.candidate, flags.rule)
  return withServiceOf(flags, { runId }, async ({ call, connection, service }) => {
    const now = service.clock.now()
    const window = flags.days === undefined
      ? undefined
      : { from: new Date(now - flags.days * 86_400_000).toISOString(), to: new Date(now).toISOString() }
    print(flags, await call(replayOperation, { runId, change, connection, window, limit: flags.limit, trace: flags.trace }), trialLines)
  })
}

function changeIn (file: string, ruleName: string | undefined): Change {
  const source = readText(file)
  const { rules: [rule, ...rules], lookups: [table, ...tables] } = parseDefinitions(source, file)
  if (rule && !table && rules.length === 0) return { kind: 'replace-rule', rule: ruleName ?? rule.name, source }
  if (table && !rule && tables.length === 0) {
    return { kind: 'import-lookup', table: table.name, entries: entriesIn(file, table.name), replace: true }
  }
  throw new InputError(`${file} must hold one rule or one lookup table. To try a setting, "isaiah plan setting" replays it.`)
}
