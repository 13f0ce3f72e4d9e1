import type { Command } from 'commander'
import { signInByName } from '../../harness/access/operators.ts'
import { invoke } from '../../harness/operation.ts'
import { loadPlan } from '../../harness/plans/store.ts'
import { loadRun } from '../../harness/runs/store.ts'
import { withService, type ServiceFlags, type Shell } from '../command.ts'
import { progress } from '../output.ts'
import { addPassphraseOption, passphrases, type PassphraseFlags } from './passphrases.ts'

export interface PlannerFlags extends ServiceFlags, PassphraseFlags { operator?: string }

/** Opens the service for a run or a plan. One that was made on the sandbox brings the sandbox, with or without `--demo`. */
export async function withServiceOf<T> (
  flags: ServiceFlags, { runId, planId }: { runId?: string, planId?: string }, work: (shell: Shell) => Promise<T>
): Promise<T> {
  if (flags.demo || (runId ?? planId) === undefined) return await withService(flags, work)
  const done = await withService(flags, async shell => {
    const { connection } = runId === undefined ? loadPlan(shell.service.ledger, planId ?? '').plan : loadRun(shell.service.ledger, runId)
    return connection.startsWith('demo-') ? undefined : { result: await work(shell) }
  })
  return done ? done.result : await withService({ ...flags, demo: true }, work)
}

export const addDemoOption = (command: Command): Command =>
  command.option('--demo', 'use the sandbox (implied by a plan that was made there)')

export const addPlannerOptions = (command: Command): Command =>
  addPassphraseOption(command).option('--operator <name>', 'plan as this operator, against their passphrase')

/** Invokes as the operator whom `--operator` names, or else as the person at the terminal. */
export async function asPlanner ({ service, signal, call }: Shell, flags: PlannerFlags): Promise<Shell['call']> {
  if (flags.operator === undefined) return call
  const identity = await signInByName(service, flags.operator, await passphrases(flags).ask(flags.operator))
  return (operation, input) => invoke(service, { ...identity, via: 'command' }, operation, input, { reveal: true, signal, progress })
}
