import type { Command } from 'commander'
import type { LedgerEvent } from '../../harness/ledger/events.ts'
import { cancelRunOperation, listRunsOperation, showRunOperation } from '../../harness/runs/operations.ts'
import { withService, type ServiceFlags } from '../command.ts'
import { wholeNumber } from '../options.ts'
import { print, table } from '../output.ts'
import { addRunExport } from './run-export.ts'
import { runLines } from './run-lines.ts'

export default function (command: Command): void {
  command.command('list').description('list runs, newest first')
    .option('--limit <count>', 'how many', wholeNumber, 50)
    .action((flags: ServiceFlags & { limit: number }) => withService(flags, async ({ call }) => {
      print(flags, await call(listRunsOperation, { limit: flags.limit }), runs => runs.length === 0
        ? 'No runs yet. Try "isaiah investigate R17 --demo".'
        : table([['RUN', 'STARTED', 'ABOUT', 'BY', 'VERDICT', 'CAUSE'], ...runs.map(run => [
          run.runId, run.startedAt, run.scope.id ?? `session ${run.scope.sessionId}`, run.investigator,
          run.status === 'finished' ? run.verdict : run.status, run.cause ?? ''
        ])]))
    }))

  command.command('show').description('show a run, its checks and its audit').argument('<run>')
    .action((runId: string, flags: ServiceFlags) => withService(flags, async ({ call }) => {
      print(flags, await call(showRunOperation, { runId }), run => [...runLines(run), '', 'Audit', ...table(run.audit.map(auditRow))])
    }))

  command.command('cancel').description('stop a run').argument('<run>')
    .action((runId: string, flags: ServiceFlags) => withService(flags, async ({ call }) => {
      print(flags, await call(cancelRunOperation, { runId }), ({ status, acknowledgedAt }) => {
        if (acknowledgedAt) return `Cancelled; the run acknowledged it at ${acknowledgedAt}.`
        return status === 'running' ? 'Cancelling was recorded, but the run has not acknowledged it yet.' : `The run had already ended (${status}).`
      })
    }))

  addRunExport(command)
}

function auditRow ({ time, type, actor, data }: LedgerEvent): string[] {
  const parts = [data.tool, data.query, data.refused && `refused: ${data.refused}`, data.reply, data.cause, data.outcome, data.verdict]
  return [`  ${time}`, type, actor, parts.filter(Boolean).join(' ').replace(/\s+/g, ' ').slice(0, 160)]
}
