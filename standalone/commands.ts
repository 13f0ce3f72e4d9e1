import type { Command } from 'commander'

interface Entry {
  name: string
  summary: string
  /** Only the command that runs is loaded. Its default export adds the arguments, options and action; `--json` is added for it. */
  load (): Promise<{ default (command: Command): unknown }>
}

export const COMMANDS: Entry[] = [
  { name: 'demo', summary: 'open the console on the sandbox, a stand-in for IRIS', load: () => import('./demo/command.ts') },
  { name: 'serve', summary: 'serve the console and the API, and watch the configured productions', load: () => import('./commands/serve.ts') },
  { name: 'init', summary: 'save a connection to IRIS, and list the privileges that it needs', load: () => import('./commands/init.ts') },
  { name: 'doctor', summary: 'check this machine, the model and each production', load: () => import('./commands/doctor.ts') },
  { name: 'capture', summary: 'save a production\'s records as a folder of exports', load: () => import('./commands/capture.ts') },
  { name: 'investigate', summary: 'find out what happened to a message, and verify it', load: () => import('./commands/investigate.ts') },
  { name: 'find', summary: 'find messages by control id, patient or order number', load: () => import('./commands/find.ts') },
  { name: 'route', summary: 'show where a rule sends a message, and why', load: () => import('./commands/route.ts') },
  { name: 'replay', summary: 'try a changed rule, lookup or setting on recorded messages', load: () => import('./commands/replay.ts') },
  { name: 'inspect', summary: 'check rules, productions, tables, schemas and HL7 files', load: () => import('./commands/inspect.ts') },
  { name: 'ask', summary: 'ask an agent about an incident, or anything else', load: () => import('./commands/ask.ts') },
  { name: 'mcp', summary: 'serve the incident and IRIS tools to an AI assistant', load: () => import('./commands/mcp.ts') },
  { name: 'tool', summary: 'list those tools, or call one from the shell', load: () => import('./commands/tool.ts') },
  { name: 'run', summary: 'list, show, cancel or export investigations', load: () => import('./commands/run.ts') },
  { name: 'verify', summary: 'check an exported proof, with no model or server', load: () => import('./commands/verify.ts') },
  { name: 'incident', summary: 'list, show and review what watching has found', load: () => import('./commands/incident.ts') },
  { name: 'expect', summary: 'set expectations, limits, planned outages and contacts', load: () => import('./commands/expect.ts') },
  { name: 'report', summary: 'write a run up as Markdown or HTML, or the hand-over for the next shift', load: () => import('./commands/report.ts') },
  { name: 'eval', summary: 'measure the investigators on generated incidents', load: () => import('./eval/command.ts') },
  { name: 'trace', summary: 'follow a granted session to its last hop', load: () => import('./commands/trace.ts') },
  { name: 'grant', summary: 'list, give or revoke leave to trace a session', load: () => import('./commands/grant.ts') },
  { name: 'skill', summary: 'review, accept, import and export learned procedures', load: () => import('./commands/skill.ts') },
  { name: 'runbook', summary: 'search, show and add runbooks and documentation', load: () => import('./commands/runbook.ts') },
  { name: 'explain', summary: 'a lesson on a topic, a cause or an error code', load: () => import('./commands/explain.ts') },
  { name: 'teach', summary: 'choose how lessons are worded', load: () => import('./commands/teach.ts') },
  { name: 'operator', summary: 'list, add, change or remove operators', load: () => import('./commands/operator.ts') },
  { name: 'plan', summary: 'seal a change or a resend for approval; list, show or export plans', load: () => import('./commands/plan.ts') },
  { name: 'approve', summary: 'spend a one-time key on a plan', load: () => import('./commands/approve.ts') },
  { name: 'apply', summary: 'apply an approved plan, once, and verify it', load: () => import('./commands/apply.ts') },
  { name: 'rollback', summary: 'plan the undoing of an applied plan', load: () => import('./commands/rollback.ts') },
  { name: 'key', summary: 'issue a one-time key for a plan', load: () => import('./commands/key.ts') },
  { name: 'audit', summary: 'check or export the audit', load: () => import('./commands/audit.ts') },
  { name: 'retention', summary: 'mask or remove what is older than retention.days', load: () => import('./commands/retention.ts') },
  { name: 'backup', summary: 'copy the home to a new folder', load: () => import('./commands/backup.ts') },
  { name: 'restore', summary: 'bring back a backup', load: () => import('./commands/restore.ts') }
]
