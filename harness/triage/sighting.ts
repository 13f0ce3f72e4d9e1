import type { ErrorText } from '../../production/model/errors.ts'
import type { MessageKind } from '../../production/model/evidence.ts'
import { identityOf } from '../../production/model/identity.ts'
import type { Body } from '../../production/model/records.ts'
import type { IncidentKind } from './incident.ts'
import { asWord } from './repairs.ts'
import type { Member } from './store.ts'

/** One sign that something went wrong, before it is filed under an incident. */
export interface Sighting {
  kind: IncidentKind
  item: string
  /** Sightings of one kind on one item share an incident only when these are equal. */
  traits: unknown[]
  title: string
  errorText: string
  at: string
  key?: string | null
  keyField?: string | null
  message?: Pick<Member, 'topic' | 'originalId' | 'headerId' | 'sessionId' | 'resends' | 'waitSeconds' | 'patch'>
}

const REPLY_CHARACTERS_MAX = 4000
const VOLATILE = new RegExp([
  String.raw`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?`,
  String.raw`\b[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\b`,
  String.raw`\b\d{1,9}@[%\w.]{1,200}(?: / \d+)?`
].join('|'), 'gi')

const STATUS_LINE = /^[^']{0,200}'HTTP\/[^']{0,200}'[\s:]*/

/** The other side's own words. IRIS's sentence before them is left out, or it would seem to name a field called Status or Server. */
export function replyOf ({ ack, reply, httpStatus }: ErrorText): string {
  return (ack?.text ?? (httpStatus === null ? reply : reply.replace(STATUS_LINE, ''))).slice(0, REPLY_CHARACTERS_MAX)
}

/**
 * A reply without what differs between two messages that met the same fault: times, request ids, and the message's own id,
 * keys and amounts where it echoes them. Every other word and number stays, so `PID-7 missing` and `PID-8 missing` differ.
 */
export function gistOf (reply: string, body?: Body, kinds: MessageKind[] = []): string {
  const identity = body && identityOf(body, kinds)
  const amounts = Object.entries(body?.kind === 'fields' ? body.fields : {}).filter(([, value]) => /^[-+\d.,/]{3,40}$/.test(value))
  const echoes = [['id', identity?.id ?? ''], ...(identity?.keys ?? []).map(({ field, value }) => [field, value]), ...amounts]
  return echoes.filter(([, value = '']) => value.length >= 3 && reply.includes(value))
    .toSorted(([, a = ''], [, b = '']) => b.length - a.length)
    .reduce((text, [field, value = '']) => text.replace(asWord(value, 'g'), () => `{${field}}`), reply.replace(VOLATILE, '{}'))
}
