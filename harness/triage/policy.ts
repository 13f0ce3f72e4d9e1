import type { Difference } from '../../production/model/identity.ts'
import { quote } from '../../production/model/sensitive.ts'
import type { Connection } from '../config.ts'
import type { Ruling } from './incident.ts'
import { isRealDate, listed, normalisationsOf, readingsOf } from './repairs.ts'
import type { Policy } from './settings.ts'

/** What is asked for one message. Only `action`, the new values and `confidence` can come from a model. */
export interface Request {
  by: 'checks' | 'agent' | 'person'
  action: string
  patch: Difference[]
  confidence: number
  /** The verifier has proved the finding that calls for this action. */
  verified: boolean
  resends: number
  /** What the destination asked for with `Retry-After`. */
  waitSeconds: number
}

export interface Rules extends Policy { protectedFields: string[] }

const VALUE_CHARACTERS_MAX = 32_000

/** Pure. What it does not recognise, it escalates. */
export function ruleOn (request: Request, rules: Rules): Ruling {
  const { by, action, patch, confidence, verified } = request
  const objection = objectionTo(request, rules)
  if (objection !== undefined) return { policy: 'escalate', why: objection }
  const approval = (why: string): Ruling => ({ policy: 'approval', why })
  if (by === 'person') return approval('What a person asks for is approved with a key.')
  if (action === 'discard') return approval('A message is never discarded automatically.')
  if (!verified) return approval('Only a verified finding is acted on automatically.')
  if (confidence < rules.confidenceMin) return approval(`Its confidence is below ${rules.confidenceMin}.`)
  if (action === 'retry') {
    return rules.automatic.includes('retry') ? { policy: 'execute', why: 'Retries are automatic here.' } : approval('Retries are not automatic here.')
  }
  for (const { field, before, after } of patch) {
    if (normalisationsOf(field, before, rules)[0] !== after) return approval(`The change to ${field} is more than a normalisation.`)
    if (!rules.normalisableFields.includes(field)) return approval(`${field} may not be normalised automatically.`)
  }
  return { policy: 'execute', why: 'It only normalises fields that may be normalised automatically.' }
}

export function rulesOf ({ policy, plans, messageKinds }: Connection): Rules {
  return { ...policy, protectedFields: [...new Set([...plans.protectedFields, ...messageKinds.map(kind => kind.idField), 'MSH:10'])] }
}

/** The wait before a retry grows fourfold with each resend, and is never less than the destination asked for. */
export function retryDelaySeconds ({ resends, waitSeconds }: Pick<Request, 'resends' | 'waitSeconds'>, rules: Policy): number {
  return Math.max(waitSeconds, Math.min(rules.retryDelaySecondsMax, rules.retryDelaySecondsMin * 4 ** resends))
}

/** A date counts from the failure, by the server's clock, so a clock of ours that runs ahead cannot shorten the wait. */
export function waitSecondsOf (retryAfter: string | null, failedAt: string): number {
  if (retryAfter === null) return 0
  const seconds = /^\d+$/.test(retryAfter) ? Number(retryAfter) : (Date.parse(retryAfter) - Date.parse(failedAt)) / 1000
  return Number.isNaN(seconds) ? 0 : Math.min(Math.max(0, seconds), Number.MAX_SAFE_INTEGER)
}

function objectionTo ({ by, action, patch, confidence, verified, resends, waitSeconds }: Request, rules: Rules): string | undefined {
  if (action === 'escalate') return 'A person must look.'
  if (!['retry', 'fix', 'discard'].includes(action)) return `${quote(action)} is not an action.`
  if (!(confidence >= 0 && confidence <= 1)) return 'A confidence lies between 0 and 1.'
  if (action === 'fix' ? patch.length === 0 : patch.length > 0) return 'A fix changes at least one field, and no other action changes any.'
  if (new Set(patch.map(({ field }) => field)).size < patch.length) return 'The patch changes a field twice.'
  const flaw = patch.map(edit => flawOf(edit, by, rules)).find(Boolean)
  if (flaw !== undefined || by === 'person') return flaw
  if (action === 'discard') return verified ? undefined : 'Only a proved copy is proposed for discarding.'
  if (resends >= rules.resendsMax) return `It has had the ${rules.resendsMax} resends that the policy allows.`
  if (waitSeconds > rules.retryDelaySecondsMax) return `The destination asks for a wait of more than ${rules.retryDelaySecondsMax} seconds.`
  return undefined
}

function flawOf ({ field, before, after }: Difference, by: Request['by'], rules: Rules): string | undefined {
  if (rules.protectedFields.some(other => overlap(field, other))) return `${field} is protected: no patch may change it.`
  if (before === after) return `The patch leaves ${field} as it is.`
  if (after.length > VALUE_CHARACTERS_MAX || /\p{Cc}/u.test(after)) return `The new value of ${field} is too long, or holds a control character.`
  const allowed = listed(rules.allowedValues, field)
  if (allowed && !allowed.includes(after)) return `${quote(after)} is not an allowed value of ${field}.`
  const readings = readingsOf(before)
  if (readings.length > 0 && /^\d{4}-\d+-\d+$/.test(after) && !isRealDate(after)) return `${quote(after)} is not a date.`
  if (by === 'person') return undefined
  if (readings.length > 1 || normalisationsOf(field, before, rules).length > 1) return `${quote(before)} in ${field} can be read in two ways.`
  if (!allowed && readings[0]?.date !== after) return `Nothing on record says that ${field} should be ${quote(after)}.`
  return undefined
}

/** A path overlaps its own components, in any repeat: `PID:3` and `PID:3(2).1`. */
function overlap (a: string, b: string): boolean {
  const [first = '', second = ''] = [a, b].map(path => `${path.toLowerCase().replace(/\(\d*\)/g, '')}.`)
  return first.startsWith(second) || second.startsWith(first)
}
