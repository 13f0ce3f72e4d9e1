import { messageOf } from '../refusal.ts'
import type { Service } from '../service.ts'
import { channelsFor, type Notification } from './channels.ts'
import { scheduleOf } from './interfaces.ts'
import { dropNotice, dueNotices, postponeNotice, queueNotice, type Notice } from './notices.ts'
import { addStep, counted, isOpen, loadCase, type Case } from './store.ts'

const NOTICES_PER_TURN = 100
const OUTAGE_RECHECK_SECONDS = 60
const RETRY_SECONDS = { first: 10, max: 900 }
/** About a day of tries. */
const FAILURES_MAX = 100

/** Sends what is due. A channel that fails is tried again, and one that has the notice is not written to twice. */
export async function notify (service: Service, signal: AbortSignal): Promise<void> {
  const down = new Set<string>()
  for (const notice of dueNotices(service.ledger, NOTICES_PER_TURN)) {
    signal.throwIfAborted()
    await send(service, notice, down, signal)
  }
}

async function send (service: Service, notice: Notice, down: Set<string>, signal: AbortSignal): Promise<void> {
  const { ledger, clock, config: { notifications } } = service
  const { incidentId, occasion } = notice
  const incident = loadCase(ledger, incidentId)
  const schedule = scheduleOf(service, incident.connection)
  // The demo may share a home with real connections, and must wake nobody.
  if (incident.connection.startsWith('demo-')) return dropNotice(ledger, incidentId, occasion)
  if (occasion === 'reminder' && !needsReminding(incident)) return dropNotice(ledger, incidentId, occasion)
  if (schedule.inOutage(incident.item, clock.now())) return postponeNotice(ledger, notice, OUTAGE_RECHECK_SECONDS)

  const contact = schedule.contact(incident.item, clock.now())
  const channels = channelsFor(notifications, contact).filter(({ name }) => !notice.reached.includes(name))
  const notification = notificationOf(service, incident, notice, contact?.name ?? null)
  const faults = (await Promise.all(channels.map(async ({ name, deliver }) => {
    try {
      // One that has just failed would keep every other notice waiting for its timeout.
      if (down.has(name)) return [`${name}: it failed a moment ago`]
      await deliver(notification, signal)
      notice.reached.push(name)
      return []
    } catch (error) {
      down.add(name)
      return [`${name}: ${messageOf(error)}`]
    }
  }))).flat()
  ledger.transaction(() => {
    const step = (type: string, summary: string): void => addStep(ledger, incidentId, type, { stage: 'notification', summary })
    if (faults.length > 0 && notice.failures === 0) step('not_notified', `A notification failed and will be tried again (${faults.join('; ')}).`)
    if (faults.length > 0 && notice.failures < FAILURES_MAX) {
      const seconds = Math.min(RETRY_SECONDS.max, RETRY_SECONDS.first * 2 ** notice.failures)
      postponeNotice(ledger, { ...notice, failures: notice.failures + 1 }, seconds)
    } else {
      dropNotice(ledger, incidentId, occasion)
      if (notice.reached.length > 0) step('notified', `Notified by ${notice.reached.join(' and ')} (${occasion}).`)
    }
    const first = notice.failures === 0 || faults.length === 0
    if (first && channels.length > 0 && needsReminding(incident)) queueNotice(ledger, incidentId, 'reminder', notifications.repeatMinutes * 60)
  })
}

const needsReminding = (incident: Case): boolean => isOpen(incident) && incident.urgent && incident.acknowledgedBy === null

/** Always masked. It holds no message id, body, patch or note. */
function notificationOf ({ mask, config }: Service, incident: Case, { occasion }: Notice, contact: string | null): Notification {
  const { incidentId, connection, item, kind, cause, status, count, decision, openedAt, urgent } = incident
  const { title, reason } = mask({ item, title: incident.title, reason: decision?.reason ?? '' })
  const { consoleUrl } = config.notifications
  const link = consoleUrl === undefined ? null : `${consoleUrl.replace(/\/+$/, '')}/#/inbox/${incidentId}`
  const lead = occasion === 'ended' ? 'Ended' : occasion === 'reminder' ? 'Urgent, not acknowledged' : urgent ? 'Urgent' : 'New'
  const subject = `${lead}: ${title} (${connection})`
  const text = [
    subject,
    `${incidentId} is ${status}${count > 0 ? `, with ${counted(count, 'message')}` : ''}.`,
    ...occasion === 'ended' ? [] : [reason, decision?.action === 'escalate' ? '' : `Decision: ${decision?.action}. ${mask(decision?.why)}`],
    contact === null ? '' : `Contact: ${contact}.`,
    needsReminding(incident) ? `This repeats until it is acknowledged: isaiah incident acknowledge ${incidentId}` : '',
    link ?? `isaiah incident show ${incidentId}`
  ].filter(Boolean).join('\n')
  return { version: 1, occasion, incidentId, connection, item, kind, cause, status, count, urgent, openedAt, contact, link, subject, text }
}
