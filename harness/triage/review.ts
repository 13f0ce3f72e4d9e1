import { valueOf, type Difference } from '../../production/model/identity.ts'
import { InputError } from '../../production/model/input-error.ts'
import { bodiesOf } from '../../production/read/bodies.ts'
import { timeOf } from '../clock.ts'
import { digestOf } from '../digest.ts'
import type { Context } from '../operation.ts'
import { approveByKey, requireNamedPlanner, resolvePlan, withdrawPlan } from '../plans/approve.ts'
import type { Risk } from '../plans/change.ts'
import { createPlan } from '../plans/create.ts'
import { listPlans, loadPlan } from '../plans/store.ts'
import { Refusal } from '../refusal.ts'
import type { Service } from '../service.ts'
import { connectionOf } from './connections.ts'
import { changeFor } from './dispatch.ts'
import type { Action } from './incident.ts'
import { ruleOn, rulesOf } from './policy.ts'
import { advance, close } from './progress.ts'
import { addStep, changeCase, counted, isOpen, loadCase, membersOf, saveMember, type Case, type Member } from './store.ts'

export interface Draft {
  incidentId: string
  action?: Exclude<Action, 'escalate'>
  changes: Array<{ field: string, value: string }>
  note: string
  acceptRisks: Risk[]
}

export interface Prepared { planId: string, count: number, left: number, changed: boolean, risks: Risk[] }

/** Seals a plan for the held messages that share the first one's patch. It writes nothing to the production. */
export async function prepare (
  { incidentId, changes, note, acceptRisks, ...asked }: Draft, { service, caller, actor, signal }: Context
): Promise<Prepared> {
  const { ledger } = service
  const incident = requireOpen(loadCase(ledger, incidentId))
  const { connection } = connectionOf(service, incident.connection)
  requireNamedPlanner(service, incident.connection, caller.name)
  const held = membersOf(ledger, incidentId, { state: 'held' }).filter(member => member.topic === 'failure')
  const [first] = held
  if (!first) throw new Refusal('nothing_to_approve', 'None of this incident\'s messages waits for a decision. It can be resolved with a note.')
  const proposed = incident.decision?.action ?? 'escalate'
  const action = asked.action ?? (changes.length > 0 ? 'fix' : proposed)
  if (action === 'escalate') throw new Refusal('nothing_to_approve', 'Nothing is proposed. Choose an action (retry or discard), or give changes.')
  if (action !== 'fix' && changes.length > 0) throw new InputError(`Changes go with a fix, not with ${action}.`)

  const alike = held.filter(member => action !== 'fix' || digestOf(member.patch) === digestOf(first.patch)).slice(0, connection.plans.messagesMax)
  const { members, patch } = action === 'fix' ? await edited(service, alike, changes) : { members: alike, patch: [] }
  const changed = action !== proposed || (action === 'fix' && digestOf(patch) !== digestOf(first.patch))
  if (changed) requireNote(note, 'A change to what was proposed')
  const ruling = ruleOn({ by: 'person', action, patch, confidence: 1, verified: false, resends: first.resends, waitSeconds: 0 }, rulesOf(connection))
  if (ruling.policy === 'escalate') throw new Refusal('policy_refused', ruling.why)
  const earliestMs = Math.max(...members.map(member => Date.parse(member.failedAt) + member.waitSeconds * 1000))
  if (action !== 'discard' && members.some(member => member.waitSeconds > 0) && earliestMs > ledger.clock.now()) {
    throw new Refusal('too_early', `The destination asked, with Retry-After, for ${Math.ceil((earliestMs - ledger.clock.now()) / 1000)} seconds more.`)
  }

  const change = changeFor(action, members.map(member => member.headerId), patch)
  const { planId, plan } = await createPlan(service, { connection: incident.connection, change, actor, incidentId, signal })
  changeCase(ledger, incidentId, current => {
    Object.assign(requireOpen(current), { planId, draft: { changed, note, acceptRisks, patch } })
    addStep(ledger, incidentId, 'planned', { stage: 'review', summary: `Sealed a plan to ${action} ${counted(members.length, 'message')}.`, planId }, actor)
  })
  return { planId, count: members.length, left: held.length - members.length, changed, risks: plan.risks }
}

export interface Approving { incidentId: string, planId: string, operator: string, key: string, note: string, acceptRisks: Risk[] }

/** Spends the key on the plan that was sealed last. Messages that came after it go on waiting. */
export function approve (service: Service, { incidentId, planId, operator, key, ...given }: Approving): void {
  const { ledger } = service
  changeCase(ledger, incidentId, incident => {
    const { draft } = requireOpen(incident)
    if (!draft || incident.planId !== planId) throw new Refusal('plan_stale', 'That is not the plan that was last prepared for this incident.')
    const { change } = loadPlan(ledger, planId).plan
    const headers = 'headers' in change ? change.headers : []
    const members = membersOf(ledger, incidentId, { state: 'held' }).filter(member => headers.includes(member.headerId))
    if (members.length !== headers.length) throw new Refusal('plan_stale', 'Some of the plan\'s messages no longer wait. Prepare it again.')
    const note = given.note.trim() || draft.note.trim()
    approveByKey(service, { planId, operator, key, note, accept: [...new Set([...draft.acceptRisks, ...given.acceptRisks])] })
    for (const member of members) saveMember(ledger, { ...member, state: 'sending', why: '', planId, patch: draft.patch })
    incident.review = { outcome: draft.changed ? 'approved-with-changes' : 'approved', by: operator, at: timeOf(ledger.clock), note }
    Object.assign(incident, { draft: null, acknowledgedBy: incident.acknowledgedBy ?? operator, dueMs: ledger.clock.now() })
    addStep(ledger, incidentId, 'approved', { stage: 'review', summary: draft.changed ? 'Approved with changes.' : 'Approved.', note, planId }, operator)
    advance(ledger, incident, 0)
  })
}

/** Closes an incident on a person's word. Resends that were still to come are not made, and nothing in the production changes. */
export function conclude (service: Service, incidentId: string, outcome: 'rejected' | 'resolved', note: string, actor: string): void {
  const { ledger } = service
  requireNote(note, outcome === 'rejected' ? 'A rejection' : 'A resolution')
  changeCase(ledger, incidentId, incident => {
    requireOpen(incident)
    if (outcome === 'rejected' && (incident.decision?.action ?? 'escalate') === 'escalate') {
      throw new Refusal('nothing_to_reject', 'Nothing is proposed for this incident. Resolve it instead.')
    }
    for (const member of membersOf(ledger, incidentId, { state: 'sending' })) {
      saveMember(ledger, { ...member, state: 'closed', why: `${member.planId} was already approved, and may have been applied.` })
    }
    for (const status of ['planned', 'approved', 'applying'] as const) {
      const resends = listPlans(ledger, { incidentId, status, limit: 1000 }).filter(({ kind }) => kind === 'resend' || kind === 'edit-and-resend')
      for (const { planId } of resends) withdrawPlan(service, planId, actor)
    }
    const reviews = listPlans(ledger, { status: 'review', limit: 1000 }).filter(plan => plan.incidentId === incidentId || plan.planId === incident.planId)
    for (const { planId } of reviews) resolvePlan(service, { planId, actor, note })
    incident.review = { outcome, by: actor, at: timeOf(ledger.clock), note: note.trim() }
    addStep(ledger, incidentId, outcome, { stage: 'review', summary: outcome === 'rejected' ? 'Rejected.' : 'Marked as resolved.', note: note.trim() }, actor)
    close(ledger, incident, outcome)
  })
}

export function assign ({ ledger }: Service, incidentId: string, owner: string | null, actor: string): void {
  changeCase(ledger, incidentId, incident => {
    requireOpen(incident).owner = owner
    addStep(ledger, incidentId, 'assigned', { stage: 'review', summary: owner === null ? 'Left without an owner.' : `Assigned to ${owner}.` }, actor)
  })
}

export function acknowledge ({ ledger }: Service, incidentId: string, actor: string): void {
  changeCase(ledger, incidentId, incident => {
    if (requireOpen(incident).acknowledgedBy !== null) return
    incident.acknowledgedBy = actor
    addStep(ledger, incidentId, 'acknowledged', { stage: 'review', summary: 'Acknowledged.' }, actor)
  })
}

/** The proposed patch with a person's values over it, for the messages in which those fields hold what they hold in the first. */
async function edited (service: Service, members: Member[], changes: Draft['changes']): Promise<{ members: Member[], patch: Difference[] }> {
  const [first] = members
  if (!first || changes.length === 0) return { members, patch: first?.patch ?? [] }
  const { source } = await service.productions.open(first.connection)
  const { rows: headers } = await source.headers({ ids: members.map(member => member.headerId), limit: members.length })
  const { rows: bodies } = await bodiesOf(source, headers)
  const valuesOf = (member: Member): Array<string | undefined> => {
    const header = headers.find(({ id }) => id === member.headerId)
    const body = bodies.find(({ className, id }) => className === header?.bodyClass && id === header.bodyId)
    return changes.map(({ field }) => body && valueOf(body, field))
  }
  const values = valuesOf(first)
  const own = changes.map(({ field, value }, index) => {
    const before = values[index]
    if (before === undefined) throw new Refusal('policy_refused', `Message ${first.headerId} has no field ${field}, or its body is gone.`)
    return { field, before, after: value }
  })
  const patch = [
    ...first.patch.map(edit => own.find(({ field }) => field === edit.field) ?? edit),
    ...own.filter(edit => !first.patch.some(({ field }) => field === edit.field))
  ]
  return { members: members.filter(member => valuesOf(member).every((value, index) => value === values[index])), patch }
}

function requireOpen (incident: Case): Case {
  if (!isOpen(incident)) throw new Refusal('closed', `${incident.incidentId} is closed (${incident.status}).`)
  return incident
}

function requireNote (note: string, what: string): void {
  if (note.trim() === '') throw new Refusal('note_required', `${what} needs a note that says why.`)
}
