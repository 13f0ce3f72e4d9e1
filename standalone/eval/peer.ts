import { existsSync } from 'node:fs'
import { pathToFileURL } from 'node:url'
import { noUsage, type Usage } from '../../harness/agent/budget.ts'
import { evidenceTools, openCase, readFacts, type Case } from '../../harness/agent/evidence-tools.ts'
import { subjectsFor } from '../../harness/agent/options.ts'
import type { Tool } from '../../harness/agent/tool.ts'
import { readEvidence } from '../../harness/productions.ts'
import { judge } from '../../harness/runs/conclusion.ts'
import type { Attempt } from '../../harness/runs/run.ts'
import { InputError } from '../../production/model/input-error.ts'
import { CAUSES } from '../../verifier/causes.ts'
import type { CauseId, Finding, Subject } from '../../verifier/types.ts'
import type { OpenCase } from './bench.ts'
import type { Answer, Investigator } from './investigators.ts'

/** What a peer is given for one case: all that our own agent has. */
export interface PeerJob {
  /** The answer of `read_facts`, which our agent too gets without asking. */
  facts: string
  tools: Tool[]
  causes: Array<{ id: CauseId, summary: string }>
  /** Gives the verifier's objection, and says when to stop. Citations, the proposal and a missing subject are filled in. */
  submit(cause: CauseId, subject?: Subject): Promise<{ done: boolean, feedback: string }>
  /** The peer adds each request to it. */
  usage: Usage
  /** Aborts when the case's time is up. */
  signal: AbortSignal
}

/** The default export of the file that `--peer` names. */
export interface Peer {
  name: string
  investigate(job: PeerJob): Promise<void>
}

const PEER_SECONDS = 60
/** As many as the agent has. */
const ATTEMPTS_MAX = 3

export async function loadPeer (file: string): Promise<Investigator> {
  if (!existsSync(file)) throw new InputError(`There is no file ${file}.`)
  const { default: peer } = (await import(pathToFileURL(file).href)) as { default?: Partial<Peer> }
  if (typeof peer?.name !== 'string' || typeof peer.investigate !== 'function') {
    throw new InputError(`${file} must export { name, investigate } as its default. See docs/evaluation.md.`)
  }
  return peerInvestigator(peer as Peer)
}

/** The attempts are kept here, so a peer is scored by what the verifier said and not by its own account. */
export function peerInvestigator (peer: Peer, seconds = PEER_SECONDS): Investigator {
  return {
    name: `peer ${peer.name}`,
    async answer (opened, interrupted) {
      const deadline = AbortSignal.timeout(seconds * 1000)
      const signal = AbortSignal.any([deadline, ...interrupted ? [interrupted] : []])
      const answer: Answer = { attempts: [], alsoHolds: [], open: [], usage: noUsage(), halt: null }
      try {
        await peer.investigate(await jobFor(opened, answer, signal))
      } catch (error) {
        if (!deadline.aborted) throw error
      }
      interrupted?.throwIfAborted()
      return { ...answer, halt: deadline.aborted ? { reason: 'time', message: 'The peer used up its time.' } : null }
    }
  }
}

async function jobFor (
  { production, question: { scope, statements } }: OpenCase,
  { attempts, usage }: Answer,
  signal: AbortSignal
): Promise<PeerJob> {
  const read = (reader: 'investigator' | 'verifier') => readEvidence(production, scope, { reader, statements, signal })
  const opening = openCase(() => read('investigator'))
  await opening.next()
  const opened = (await opening.next()).value as Case
  const done = () => attempts.length >= ATTEMPTS_MAX || attempts.some(attempt => attempt.outcome === 'verified')
  return {
    facts: (await readFacts(opened).run({}, signal)).content,
    tools: evidenceTools(opened),
    causes: Object.values(CAUSES).map(({ id, summary }) => ({ id, summary })),
    usage,
    signal,
    async submit (cause, subject) {
      const evidence = await read('verifier')
      if (done()) return { done: true, feedback: 'No attempts are left.' }
      const attempt = judge(completed(cause, subject, opened, attempts), evidence, opened.observed)
      attempts.push(attempt)
      const against = attempt.checks.find(check => check.outcome === 'fails') ?? attempt.checks.find(check => check.outcome === 'unknown')
      return { done: done(), feedback: against ? `Not ${cause}: ${against.detail ?? against.claim}` : 'Verified.' }
    }
  }
}

/** A peer is judged on its diagnosis and not on the form of a finding, so it gets the help that code gives our agent. */
function completed (cause: CauseId, given: Subject | undefined, { facts, observed }: Case, attempts: Attempt[]): Finding {
  const tried = attempts.filter(({ finding }) => finding.cause === cause).length
  const subject = CAUSES[cause].subject.safeParse(given).data ?? subjectsFor(cause, facts)[tried] ?? {}
  return { cause, subject, cites: [...observed], proposal: { kind: cause === 'no_fault' ? 'none' : 'review' } }
}
