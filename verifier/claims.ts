import { z } from 'zod'
import type { Evidence } from '../production/model/evidence.ts'
import { HEADER_STATUSES } from '../production/model/records.ts'
import type { Truth } from '../production/model/rules/types.ts'
import { quote } from '../production/model/sensitive.ts'
import { effectiveSetting } from '../production/model/settings.ts'
import type { Logged } from './answer.ts'
import { part } from './finding.ts'
import { isSwitchedOff, statesOf } from './host.ts'
import { readField } from './passages.ts'
import { nearbyLogsOf, sessionOf } from './session.ts'
import { broken } from './trial.ts'
import { check, found, not, same } from './truth.ts'
import type { Check } from './types.ts'

const value = z.string().max(2000)

/** Small statements about the records, for an incident that no cause fits. A `code` is IRIS's, an HTTP status or an ACK code. */
export const claimSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('setting-is'), item: part, setting: part, value }),
  z.strictObject({ kind: z.literal('logged'), item: part, code: part }),
  z.strictObject({ kind: z.literal('every-failure'), item: part, since: part, code: part }),
  z.strictObject({ kind: z.literal('field-is'), field: part, value }),
  z.strictObject({ kind: z.literal('status-is'), item: part, status: z.enum(HEADER_STATUSES) }),
  z.strictObject({ kind: z.literal('enabled'), item: part, enabled: z.boolean() })
])

export type Claim = z.infer<typeof claimSchema>

/** A claim that holds is one fact. No number of them verifies a cause. */
export function checkClaim (claim: Claim, evidence: Evidence): Check {
  try {
    return checked(claim, evidence)
  } catch (error) {
    return broken('The claim can be checked.', error)
  }
}

function checked (claim: Claim, evidence: Evidence): Check {
  const { body, requests, headersWhole, logsWhole } = sessionOf(evidence)
  switch (claim.kind) {
    case 'setting-is': {
      const setting = effectiveSetting(evidence.definitions, claim.item, claim.setting)
      return check(`${claim.setting} of ${claim.item} is ${quote(claim.value)}.`, setting?.certain ? same(setting.value, claim.value) : null,
        setting ? [`item:${claim.item}`] : [], { fails: `It is ${quote(setting?.value ?? '')}.`, unknown: 'The item\'s class and the system default settings are needed.' })
    }
    case 'logged': {
      const rows = logOf(evidence, claim.item).filter(row => hasCode(row, claim.code))
      return check(`${claim.item} logged the code ${quote(claim.code)}.`, found(rows.length > 0, logsWhole && evidence.nearby.logs.gap === undefined), rows.slice(0, 10), {
        fails: 'No row of its log in the window read has that code.', unknown: `The whole event log of ${claim.item} is needed.`
      })
    }
    case 'every-failure': return everyFailure(claim, evidence)
    case 'field-is': {
      const actual = readField(evidence, body, claim.field)
      return check(`${claim.field} of the inbound message is ${quote(claim.value)}.`, same(actual, claim.value), [body], {
        fails: `It is ${quote(actual ?? '')}.`, unknown: `${claim.field} of the inbound message is needed, whole and unmasked.`
      })
    }
    case 'status-is': {
      const header = requests.findLast(one => one.target === claim.item)
      return check(`The message's status at ${claim.item} is ${claim.status}.`, header ? header.status === claim.status : found(false, headersWhole), [header], {
        fails: header ? `It is ${header.status}.` : 'No request went there.', unknown: 'All the message headers of the session are needed.'
      })
    }
    case 'enabled': {
      const off = isSwitchedOff(evidence, claim.item)
      return check(`${claim.item} is ${claim.enabled ? 'enabled' : 'switched off'}.`, claim.enabled ? not(off) : off,
        off === null ? [] : [`item:${claim.item}`, statesOf(evidence, claim.item).at(-1)?.reading], {
          fails: `It is ${off ? 'switched off' : 'enabled'}.`, unknown: 'The production\'s class, or a reading of its state, is needed.'
        })
    }
  }
}

function everyFailure ({ item, since, code }: Extract<Claim, { kind: 'every-failure' }>, evidence: Evidence): Check {
  const claim = `Every error of ${item} since ${quote(since)} has the code ${quote(code)}.`
  if (!z.iso.datetime({ offset: true }).safeParse(since).success) return check(claim, null, [], { unknown: 'A time such as 2026-11-20T09:12:00Z is needed.' })
  const from = new Date(since).toISOString()
  const errors = logOf(evidence, item).filter(row => row.type === 'error' && row.time >= from)
  const other = errors.find(row => !hasCode(row, code))
  const { window, logs } = evidence.nearby
  const whole = sessionOf(evidence).logsWhole && logs.gap === undefined && window.from <= from
  const truth: Truth = other ? false : whole ? errors.length > 0 : null
  return check(`${claim.slice(0, -1)}, up to ${window.to}.`, truth, other ? [other] : errors.slice(0, 10), {
    fails: other ? `Log row ${other.id} has another.` : 'It logged no error in that time.', unknown: `The whole event log of ${item} since then is needed.`
  })
}

const logOf = (evidence: Evidence, item: string): Logged[] =>
  [...sessionOf(evidence).logs, ...nearbyLogsOf(evidence)].filter(row => row.item === item)

function hasCode ({ error }: Logged, code: string): boolean {
  const bare = code.replace(/^<[\w.%]+>(?=Err)|^#|^<|>$/g, '')
  return [...error.codes.map(one => one.replace('#', '')), error.systemError, error.httpStatus?.toString(), error.ack?.code].includes(bare)
}
