import { randomBytes } from 'node:crypto'
import { noUsage } from '../agent/budget.ts'
import { timeOf } from '../clock.ts'
import { digestOf } from '../digest.ts'
import type { Ledger } from '../ledger/ledger.ts'
import type { Decision } from './incident.ts'
import type { Rules } from './policy.ts'
import { advance, escalate, underDecision } from './progress.ts'
import type { Sighting } from './sighting.ts'
import {
  addStep, casesLike, changeCase, counted, countOpenedSince, isOpen, latestMember, loadCase, saveCase, saveMember, timeAfter,
  type Case, type Member
} from './store.ts'

/** More new incidents than this on one item in one window would bury people, so the rest share one that is never acted on. */
const INCIDENTS_PER_WINDOW_MAX = 50
const ERROR_CHARACTERS_MAX = 4000

/** Files each sighting under the incident that shares its cause, or a new one. Filing the same sighting again changes nothing. */
export function fileSightings (ledger: Ledger, connection: string, sightings: Sighting[], rules: Rules): string[] {
  return ledger.transaction(() => {
    const joined = new Map<string, number>()
    const incidentIds = sightings.map(sighting => {
      const { message, at } = sighting
      const earlier = message && latestMember(ledger, { connection, ...message })
      if (earlier && (message.topic !== 'failure' || (earlier.headerId >= message.headerId && earlier.failedAt >= at))) return earlier.incidentId
      const incident = caseFor(ledger, connection, sighting, rules, earlier)
      const { incidentId } = incident
      if (earlier && earlier.incidentId !== incidentId) leave(ledger, earlier, incidentId, rules)
      const isNewcomer = message !== undefined && earlier?.incidentId !== incidentId
      joined.set(incidentId, (joined.get(incidentId) ?? 0) + Number(isNewcomer && incident.count > 0))
      if (message) admit(ledger, incident, sighting, rules, earlier)
      saveCase(ledger, { ...incident, count: incident.count + Number(isNewcomer), lastAt: at > incident.lastAt ? at : incident.lastAt })
      return incidentId
    })
    for (const [incidentId, count] of joined) {
      if (count > 0) addStep(ledger, incidentId, 'grew', { stage: 'failure', summary: `${counted(count, 'more message')} failed in the same way.` })
      changeCase(ledger, incidentId, incident => advance(ledger, incident, rules.coalesceSeconds))
    }
    return incidentIds
  })
}

export const signatureOf = (connection: string, { kind, item, traits }: Pick<Sighting, 'kind' | 'item' | 'traits'>): string =>
  digestOf([connection, kind, item, traits])

export function openCase (ledger: Ledger, connection: string, sighting: Sighting): Case {
  const { kind, item, title, errorText, at, key = null, keyField = null } = sighting
  const incident: Case = {
    incidentId: `inc-${randomBytes(6).toString('hex')}`,
    connection,
    kind,
    item,
    title,
    errorText: errorText.slice(0, ERROR_CHARACTERS_MAX),
    cause: null,
    status: 'triaging',
    urgent: false,
    owner: null,
    acknowledgedBy: null,
    count: 0,
    key,
    keyField,
    openedAt: timeOf(ledger.clock),
    lastAt: at,
    decidedAt: null,
    closedAt: null,
    runId: null,
    planId: null,
    decision: null,
    review: null,
    usage: noUsage(),
    signature: signatureOf(connection, sighting),
    stage: 'checks',
    dueMs: ledger.clock.now(),
    setbacks: 0,
    sentMs: 0,
    epoch: ledger.epoch(),
    announced: null,
    draft: null
  }
  saveCase(ledger, incident)
  addStep(ledger, incident.incidentId, 'opened', { stage: 'failure', summary: `${title}.` })
  return incident
}

/** The decision for what no investigation can add to. */
export function escalation (reason: string): Decision {
  return {
    action: 'escalate',
    policy: 'escalate',
    why: 'A person must look.',
    reason,
    confidence: 0,
    verified: false,
    investigator: 'checks',
    model: null,
    patch: [],
    senderAdvice: null,
    precedents: [],
    runbooks: []
  }
}

function caseFor (ledger: Ledger, connection: string, sighting: Sighting, rules: Rules, earlier?: Member): Case {
  const signature = signatureOf(connection, sighting)
  const own = earlier && loadCase(ledger, earlier.incidentId)
  if (own?.signature === signature && (isOpen(own) || own.review === null)) return own
  const [latest] = casesLike(ledger, signature)
  const recent = latest && Date.parse(sighting.at) - Date.parse(latest.lastAt) <= rules.coalesceSeconds * 1000
  // What a person has ruled on is theirs alone: later messages get a decision of their own.
  if (latest && latest.review === null && (isOpen(latest) || (recent && latest.status === 'handled'))) return latest
  if (countOpenedSince(ledger, connection, sighting.item, timeAfter(ledger, -rules.coalesceSeconds)) < INCIDENTS_PER_WINDOW_MAX) {
    return openCase(ledger, connection, sighting)
  }
  const overflow = { ...sighting, keyField: null, traits: ['overflow'], title: `Many different faults at ${sighting.item || connection}` }
  const [shared] = casesLike(ledger, signatureOf(connection, overflow))
  if (shared && isOpen(shared)) return shared
  const decision = escalation(`More than ${INCIDENTS_PER_WINDOW_MAX} different faults came at once. These need not share a cause: investigate each.`)
  return { ...openCase(ledger, connection, overflow), decision, decidedAt: timeOf(ledger.clock) }
}

function admit (ledger: Ledger, incident: Case, { message, key = null, at }: Sighting, rules: Rules, earlier?: Member): void {
  if (!message) return
  const { incidentId, connection, decision } = incident
  const resends = Math.max(message.resends, earlier?.resends ?? 0)
  const member: Member = { ...message, incidentId, connection, key, failedAt: at, state: 'new', why: '', resends, dueAt: null, planId: null }
  const again = earlier?.incidentId === incidentId
  if (again) addStep(ledger, incidentId, 'failed_again', { stage: 'failure', summary: `Message ${message.originalId} failed again, as ${message.headerId}.` })
  if (!decision) return saveMember(ledger, member)
  if (again && (decision.action !== 'retry' || decision.policy !== 'execute')) {
    return saveMember(ledger, { ...member, state: 'held', why: 'It was resent, and failed in the same way.' })
  }
  const ruled = underDecision(ledger, member, decision, rules)
  saveMember(ledger, ruled)
  // The destination is still failing, and the rest would only use up their resends too.
  if (again && ruled.state === 'held') escalate(ledger, incident, ruled.why)
}

function leave (ledger: Ledger, member: Member, nextId: string, rules: Rules): void {
  saveMember(ledger, { ...member, state: 'failed-again', why: `It failed again, and is now in ${nextId}.`, dueAt: null })
  addStep(ledger, member.incidentId, 'failed_again', { stage: 'failure', summary: `Message ${member.originalId} failed again: see ${nextId}.` })
  changeCase(ledger, member.incidentId, incident => { if (isOpen(incident)) advance(ledger, incident, rules.coalesceSeconds) })
}

/** Somebody resent a waiting message by other means, and that copy completed. */
export function noteResent (
  ledger: Ledger, connection: string, { originalId, headerId }: { originalId: number, headerId: number }, rules: Rules
): void {
  const member = latestMember(ledger, { connection, originalId, topic: 'failure' })
  if (!member || member.headerId > headerId || !['new', 'scheduled', 'held'].includes(member.state)) return
  changeCase(ledger, member.incidentId, incident => {
    saveMember(ledger, { ...member, state: 'closed', why: `A resend of it completed, as message ${headerId}.`, dueAt: null })
    addStep(ledger, member.incidentId, 'resent', { stage: 'resend', summary: `A resend of message ${originalId} completed, as ${headerId}.` })
    advance(ledger, incident, rules.coalesceSeconds)
  })
}
