import type { Evidence } from '../../production/model/evidence.ts'
import { withField } from '../../production/model/hl7/message.ts'
import { differences, identityOf, valueOf } from '../../production/model/identity.ts'
import { InputError } from '../../production/model/input-error.ts'
import type { Body, Header, HeaderStatus } from '../../production/model/records.ts'
import { isMasked } from '../../production/model/sensitive.ts'
import { effectiveSetting, findItem, hostType } from '../../production/model/settings.ts'
import { spanOf } from '../../production/read/session.ts'
import { wholeBody } from '../../production/write/module-calls.ts'
import type { MessageWrite } from '../../production/write/types.ts'
import { hopsTo, receiptOf } from '../../verifier/hops.ts'
import { evaluate } from '../../verifier/routings.ts'
import { bodyOf, routedMessage, sessionOf } from '../../verifier/session.ts'
import { readEvidence, type Production } from '../productions.ts'
import { Refusal } from '../refusal.ts'
import type { MessageChange } from './change.ts'
import { capitalised } from './configuration-steps.ts'
import type { Step } from './plan.ts'
import { resendChecks } from './resend-checks.ts'
import { openSession, settingsOf } from './server.ts'

type SetAside = 'suspend' | 'abort' | 'discard'

const ALLOWED_FROM: Record<SetAside | 'resubmit', HeaderStatus[]> = {
  suspend: ['queued', 'error'], abort: ['queued'], discard: ['suspended', 'error'], resubmit: ['suspended']
}
export const STATUS_AFTER: Record<SetAside, HeaderStatus> = { suspend: 'suspended', abort: 'aborted', discard: 'discarded' }
const SESSION_HEADERS_MAX = 10_000

export const sends = (write: MessageWrite): write is MessageWrite & { action: 'resend' | 'resubmit' } =>
  write.action === 'resend' || write.action === 'resubmit'

/** One step for each message, in the order in which they first came. */
export async function messageSteps (production: Production, change: MessageChange, signal?: AbortSignal): Promise<Step[]> {
  const { messagesMax } = settingsOf(production)
  if (change.headers.length > messagesMax) {
    throw new Refusal('too_many_messages',
      `That lists ${change.headers.length} messages, and a plan for ${production.name} lists at most ${messagesMax}.`)
  }
  const headers: Header[] = []
  for (const id of change.headers) headers.push(await headerOf(production, id))
  headers.sort((a, b) => a.sessionId - b.sessionId || a.id - b.id)
  const steps: Step[] = []
  const made = new Map<string, number>()
  const identities = new Map<string, number>()
  for (const { id } of headers) {
    const { step, write, identity } =
      await messageStep(production, change, id, { companions: headers.map(({ sessionId }) => sessionId), signal })
    const twin = identities.get(identity)
    if (twin !== undefined) {
      throw new InputError(`Messages ${twin} and ${id} are one message to one target, and sending both would make a duplicate.`)
    }
    if (sends(write)) identities.set(identity, id)
    // An earlier step of this plan adds a request to the same session.
    const place = `${write.sessionId} ${write.target}`
    steps.push({ ...step, write: { ...write, attempt: write.attempt + (made.get(place) ?? 0) } })
    if (write.action === 'resend') made.set(place, (made.get(place) ?? 0) + 1)
  }
  return steps
}

/** Reads one message afresh, as planning does and as dispatch does again. Copies of one message to one target share an `identity`. */
export async function messageStep (
  production: Production, change: MessageChange, headerId: number, { companions, signal }: { companions: number[], signal?: AbortSignal }
): Promise<{ step: Step, write: MessageWrite, identity: string }> {
  const header = await headerOf(production, headerId)
  const action = change.kind === 'edit-and-resend' ? 'resend' : change.kind
  const target = ('target' in change && change.target) || header.target
  if (action !== 'resend') requireStatus(header, action)
  const { rows } =
    await production.verifierSource.headers({ sessionIds: [header.sessionId], requestsOnly: true, limit: SESSION_HEADERS_MAX })
  const { sessionId, status, processed } = header
  const attempt = rows.filter(each => each.target === target).length
  const write: MessageWrite = { kind: 'message', action, headerId, sessionId, status, processed, target, attempt, patch: [] }
  const name = `message ${headerId}`
  if (action !== 'resend' && action !== 'resubmit') {
    const difference = { kind: 'state', name, setting: 'status', before: status, after: STATUS_AFTER[action] } as const
    const title = `${capitalised(action)} ${name} at ${target}`
    return { write, identity: name, step: { title, differences: [difference], checks: [], write } }
  }

  const reachMax = settingsOf(production).scanHeadersMax
  const evidence = await readEvidence(production, { sessionId, id: null, window: null }, { reader: 'verifier', signal, reachMax })
  const body = await bodyToSend(production, evidence, header)
  const edited = change.kind === 'edit-and-resend' ? editedBody(body, change.patch, production) : null
  if (change.kind === 'edit-and-resend') write.patch = patchOf(body, change.patch, headerId)
  const ends = await endsOf(production, evidence, header, target, edited ?? body)
  const { id, sender } = identityOf(body, evidence.intent.messageKinds)
  const asked = await withReceipts(production, withBody(evidence, body), ends ?? [], { id, sentTo: header.target, signal })
  const step: Step = {
    title: `${edited ? 'Edit and resend' : capitalised(action)} ${name} to ${target}`,
    differences: [
      action === 'resend'
        ? { kind: 'state', name: target, setting: `requests in session ${sessionId}`, before: String(attempt), after: String(attempt + 1) }
        : { kind: 'state', name, setting: 'status', before: status, after: 'queued' },
      ...write.patch.map(edit => ({ kind: 'field' as const, ...edit }))
    ],
    checks: resendChecks(asked, { header, target, body, edited, ends, companions, hoursMax: settingsOf(production).resendHoursMax }),
    write
  }
  return { step, write, identity: JSON.stringify([target, sender, id ?? sessionId]) }
}

export async function headerOf ({ verifierSource }: Production, id: number): Promise<Header> {
  const [header] = (await verifierSource.headers({ ids: [id], limit: 1 })).rows
  if (!header) throw new InputError(`There is no message ${id}. It may have been purged.`)
  if (header.type === 'request') return header
  throw new InputError(`Message ${id} is a response, and sending that again does nothing. Name its request, ${header.correspondingId ?? 'which is gone'}.`)
}

function requireStatus ({ id, status, returnQueue }: Header, action: keyof typeof ALLOWED_FROM): void {
  if (!ALLOWED_FROM[action].includes(status)) {
    throw new Refusal('not_possible',
      `Message ${id} has the status ${status}. To ${action} it, that must be ${ALLOWED_FROM[action].join(' or ')}.`)
  }
  if (action === 'suspend' && status === 'queued' && returnQueue !== '') {
    throw new Refusal('not_possible',
      `A caller awaits the reply to message ${id}, and taking it off its queue would end that wait with an error.`)
  }
}

/** IRIS does not look at the body when it resends. A cut HL7 body is read whole through the module, where there is one. */
async function bodyToSend ({ connection }: Production, evidence: Evidence, header: Header): Promise<Body> {
  const body = bodyOf(evidence, header)
  if (!body) throw new Refusal('body_unreadable', `The body of message ${header.id} is purged or cannot be read.`)
  if (!body.cut || body.kind !== 'hl7' || !connection?.writer) return body
  await using session = await openSession(connection, 'reader')
  return { ...body, text: await wholeBody(session.atelier, body.id), cut: false }
}

function withBody (evidence: Evidence, body: Body): Evidence {
  const { bodies } = evidence.session
  const rows = bodies.rows.map(each => each.ref === body.ref ? body : each)
  return { ...evidence, session: { ...evidence.session, bodies: { ...bodies, rows } } }
}

function editedBody (body: Body, patch: Array<{ field: string, value: string }>, production: Production): Body {
  if (body.cut) throw new Refusal('body_cut', 'Only the start of its body can be read, and an edit needs the whole.')
  const edited = patch.reduce((each: Body, { field, value }): Body => {
    if (valueOf(body, field) === undefined) {
      throw new InputError(`The body has no field ${field}.${body.kind === 'hl7' ? ' Give a numeric path such as PID:8.' : ''}`)
    }
    if (isMasked(value)) throw new InputError(`The new value of ${field} is masked. Use the value itself.`)
    return each.kind === 'fields'
      ? { ...each, fields: { ...each.fields, [field]: value } }
      : { ...each, text: withField(each.text, field, value) }
  }, body)
  if (patch.some(({ field, value }) => valueOf(edited, field) !== value)) {
    throw new InputError('Two edits overlap, and one would undo the other.')
  }
  const touched = differences(body, edited).map(({ field }) => field.replace(/\(\d+\)/g, ''))
  const guarded =
    settingsOf(production).protectedFields.find(field => touched.includes(field) || valueOf(body, field) !== valueOf(edited, field))
  if (guarded) throw new Refusal('field_protected', `No edit may change ${guarded} on ${production.name}.`)
  return edited
}

function patchOf (body: Body, edits: Array<{ field: string, value: string }>, headerId: number): MessageWrite['patch'] {
  const patch = edits.map(({ field, value }) => ({ field, before: valueOf(body, field) ?? '', after: value }))
    .filter(({ before, after }) => before !== after)
  if (patch.length === 0) throw new Refusal('no_change', `The edit changes nothing in message ${headerId}. Plan a plain resend.`)
  return patch
}

/** Follows the message through routers. A process, or a transformation before another router, leaves the way unknown. */
async function endsOf (production: Production, evidence: Evidence, header: Header, target: string, body: Body): Promise<string[] | null> {
  const { requests } = sessionOf(evidence)
  const isOperation = (name: string): boolean => {
    const item = findItem(evidence.definitions, name)
    return requests.some(each => each.target === name && each.targetType === 'operation') ||
      (item !== undefined && hostType(item) === 'operation')
  }
  if (!findItem(evidence.definitions, target)) throw new InputError(`The production has no item named ${target}.`)
  if (isOperation(target)) return [target]
  const definitions = await production.verifierSource.definitions()
  const follow = (name: string, source: string, seen: string[]): string[] | null => {
    const isRouter =
      /Router|RoutingEngine/.test(findItem(definitions, name)?.className ?? '') && effectiveSetting(definitions, name, 'BusinessRuleName')
    if (!isRouter || seen.includes(name)) return null
    const now = { ...header, source, created: evidence.gatheredAt }
    const { certain, targets, sends } = evaluate(definitions, name, routedMessage(evidence, now, body))
    const transformed = (next: string): boolean => sends.some(send => send.target === next && send.transforms.length > 0)
    const onward = targets.filter(next => next !== 'Ens.Alert')
      .map(next => isOperation(next) ? [next] : transformed(next) ? null : follow(next, name, [...seen, name]))
    return certain && !onward.includes(null) ? onward.flatMap(ends => ends ?? []) : null
  }
  return follow(target, header.source, [])
}

/** The checks read the last receipt of each destination, which may be about another message of the session, or missing. */
async function withReceipts (
  production: Production, evidence: Evidence, ends: string[],
  { id, sentTo, signal }: { id: string | null, sentTo: string, signal?: AbortSignal }
): Promise<Evidence> {
  const unasked = ends.filter(end => end === sentTo || hopsTo(evidence, end).length === 0 ? receiptOf(evidence, end)?.id !== id : false)
  if (unasked.length === 0) return evidence
  const asked = id === null
    ? []
    : (await production.receipts(unasked, id, signal, spanOf(evidence.session.headers.rows, evidence.gatheredAt))).rows
  return {
    ...evidence,
    receipts: {
      ...evidence.receipts, rows: [...evidence.receipts.rows.filter(({ target }) => !unasked.includes(target)), ...asked]
    }
  }
}
