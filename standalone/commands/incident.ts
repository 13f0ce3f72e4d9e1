import { InvalidArgumentError, Option, type Command } from 'commander'
import { issueDemoKey } from '../../harness/access/keys.ts'
import type { Risk } from '../../harness/plans/change.ts'
import { INCIDENT_KINDS, STATUSES } from '../../harness/triage/incident.ts'
import {
  acknowledgeOperation, approveIncidentOperation, assignOperation, listIncidentsOperation, prepareOperation, rejectOperation,
  reportIncidentOperation, resolveOperation, showIncidentOperation
} from '../../harness/triage/operations.ts'
import { loadCase } from '../../harness/triage/store.ts'
import { watchStatusOperation } from '../../harness/triage/watch-operations.ts'
import { InputError } from '../../production/model/input-error.ts'
import { withService, type ServiceFlags, type Shell } from '../command.ts'
import { collect, wholeNumber } from '../options.ts'
import { EXIT, print, progress } from '../output.ts'
import { incidentLines, listLines, watchLines } from './incident-lines.ts'
import { onlyApprover } from './key.ts'

interface DraftFlags extends ServiceFlags {
  action?: 'retry' | 'fix' | 'discard'
  set?: Array<{ field: string, value: string }>
  note?: string
  accept?: Risk[]
}

interface ApproveFlags extends DraftFlags { key?: string, operator?: string, plan?: string }

interface OpenFlags extends ServiceFlags { session?: number, id?: string, item?: string }

type ListFlags = ServiceFlags & Parameters<typeof listIncidentsOperation.run>[0]

export default function (command: Command): void {
  const add = (name: string, description: string): Command =>
    command.command(name).description(description).option('--demo', 'use the sandbox, a stand-in for IRIS')
  const about = (name: string, description: string): Command => add(name, description).argument('<incident>')

  add('list', 'list incidents, newest first').argument('[words...]', 'words of the title or error, or a message\'s id')
    .addOption(new Option('--status <status>', 'only these').choices(['open', 'closed', 'mine', ...STATUSES]))
    .addOption(new Option('--kind <kind>', 'only those that came to light in this way').choices(INCIDENT_KINDS))
    .option('--cause <cause>', 'only this cause, or none').option('--connection <name>', 'only this connection')
    .option('--item <name>', 'only this item').option('--owner <name>', 'only this owner\'s')
    .option('--limit <count>', 'how many', wholeNumber, 50).option('--before <incident>', 'the last of the page before')
    .action((words: string[], { json, demo, ...filter }: ListFlags) => withService({ demo }, async ({ call }) =>
      print({ json }, await call(listIncidentsOperation, { ...filter, query: words.join(' ') }), listLines)))

  about('show', 'show an incident, its messages and its trace').option('--limit <count>', 'how many messages', wholeNumber, 100)
    .action((incidentId: string, flags: ServiceFlags & { limit: number }) => withService(flags, async ({ call }) =>
      print(flags, await call(showIncidentOperation, { incidentId, limit: flags.limit }), incidentLines)))

  addDraftOptions(about('prepare', 'seal a plan for what is proposed, or for your changes; it writes nothing'))
    .action((incidentId: string, flags: DraftFlags) => withService(flags, async shell => {
      print(flags, await prepare(shell, incidentId, flags), ({ planId }) => nextSteps(incidentId, planId))
    }))

  addDraftOptions(about('approve', 'approve and apply the plan, with a one-time key'))
    .option('--plan <plan>', 'the plan that "prepare" sealed').option('--operator <name>', 'whose key it is')
    .option('--key <key>', 'from "isaiah key PLAN", or an authenticator\'s code; the demo needs none')
    .action((incidentId: string, flags: ApproveFlags) => withService(flags, shell => approve(shell, incidentId, flags)))

  for (const [name, operation] of [['reject', rejectOperation], ['resolve', resolveOperation]] as const) {
    about(name, operation.summary.toLowerCase()).option('--note <text>', 'why; it is cited when this happens again')
      .action((incidentId: string, flags: ServiceFlags & { note?: string }) => withService(flags, async ({ call }) =>
        print(flags, await call(operation, { incidentId, note: flags.note }), ({ status }) => `${incidentId} is ${status}.`)))
  }

  about('assign', 'give an incident an owner').argument('[owner]', 'left out, nobody')
    .action((incidentId: string, owner: string | undefined, flags: ServiceFlags) => withService(flags, async ({ call }) =>
      print(flags, await call(assignOperation, { incidentId, owner: owner ?? null }), () => `${incidentId} belongs to ${owner ?? 'nobody'}.`)))

  about('acknowledge', 'say that you have seen it, which ends its reminders')
    .action((incidentId: string, flags: ServiceFlags) => withService(flags, async ({ call }) =>
      print(flags, await call(acknowledgeOperation, { incidentId }), ({ acknowledgedBy }) => `Acknowledged by ${acknowledgedBy}.`)))

  add('open', 'report a problem, as the webhook does').argument('[text]').option('--connection <name>', 'a configured connection')
    .option('--session <id>', 'its session', wholeNumber).option('--id <value>', 'its control id or order number').option('--item <name>', 'its item')
    .action((text: string | undefined, flags: OpenFlags) => withService(flags, async shell => {
      const report = { connection: shell.connection, sessionId: flags.session, key: flags.id, item: flags.item, text }
      print(flags, await shell.call(reportIncidentOperation, report), ({ incidentId }) => incidentId)
    }))

  add('status', 'show whether each production is being watched, and the load on it')
    .action((flags: ServiceFlags) => withService(flags, async ({ call }) => print(flags, await call(watchStatusOperation, {}), watchLines)))
}

function addDraftOptions (command: Command): Command {
  return command
    .addOption(new Option('--action <action>', 'in place of what is proposed').choices(['retry', 'fix', 'discard']))
    .option('--set <field=value>', 'change a field; may be repeated', assignments)
    .option('--note <text>', 'why; needed for any change')
    .option('--accept <risk>', 'accept a risk that the plan names; may be repeated', collect)
}

async function prepare ({ call }: Shell, incidentId: string, { action, set, note, accept }: DraftFlags) {
  const prepared = await call(prepareOperation, { incidentId, action, changes: set, note, acceptRisks: accept })
  const { planId, count, left, risks } = prepared
  progress(`${planId} covers ${count} of the ${count + left} waiting.${risks.length > 0 ? ` It has risks to --accept: ${risks.join(', ')}.` : ''}`)
  return prepared
}

async function approve (shell: Shell, incidentId: string, flags: ApproveFlags): Promise<void> {
  const { service, call } = shell
  if (flags.plan !== undefined && (flags.action ?? flags.set)) throw new InputError('A sealed plan cannot be changed. Leave out --plan, or the changes.')
  const planId = flags.plan ?? (await prepare(shell, incidentId, flags)).planId
  const inDemo = loadCase(service.ledger, incidentId).connection.startsWith('demo-') && flags.operator === undefined
  const key = flags.key ?? (inDemo ? issueDemoKey(service, planId).key : undefined)
  if (key === undefined) throw new InputError(['Approval takes a one-time key.', ...nextSteps(incidentId, planId)].join('\n'))
  const operator = flags.operator ?? (inDemo ? undefined : onlyApprover(service))
  const { note, accept: acceptRisks } = flags
  const incident = await call(approveIncidentOperation, { incidentId, planId, key, operator, note, acceptRisks, wait: true })
  print(flags, incident, incidentLines)
  if (incident.messages.some(message => message.planId === planId && message.state === 'held')) process.exitCode = EXIT.notVerified
}

const nextSteps = (incidentId: string, planId: string): string[] => [
  `Read it:     isaiah plan show ${planId}`,
  `Get a key:   isaiah key ${planId}`,
  `Approve it:  isaiah incident approve ${incidentId} --plan ${planId} --key KEY`
]

function assignments (text: string, earlier: DraftFlags['set'] = []): DraftFlags['set'] {
  const [, field, value] = /^([^=]+)=(.*)$/s.exec(text) ?? []
  if (field === undefined || value === undefined) throw new InvalidArgumentError('Write it as FIELD=VALUE.')
  return [...earlier, { field, value }]
}
