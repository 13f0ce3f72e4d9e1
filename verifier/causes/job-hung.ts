import type { Evidence } from '../../production/model/evidence.ts'
import { isUnfinished, type Header } from '../../production/model/records.ts'
import type { Truth } from '../../production/model/rules/types.ts'
import { effectiveSetting, findItem } from '../../production/model/settings.ts'
import { itemSubject, type ItemSubject } from '../finding.ts'
import { isRetrying, isSwitchedOff, statesOf, troublesOf, type HostReading } from '../host.ts'
import { logsOf, sessionOf } from '../session.ts'
import { check, found, not } from '../truth.ts'
import type { Cause } from '../types.ts'

const REPLY_WAIT_SECONDS = 30

export const jobHung: Cause<ItemSubject> = {
  id: 'job_hung',
  title: 'Job hung or dead',
  summary: 'The item is enabled but its job does nothing: no progress, no retries, no errors.',
  example: 'The item is enabled, but its job made no progress and no retries between two readings.',
  stages: ['queue', 'sending'],
  subject: itemSubject,
  suspects: evidence => sessionOf(evidence).requests.filter(isUnfinished).map(header => ({ item: header.target })),
  check ({ item }, evidence) {
    const { requests, headersWhole } = sessionOf(evidence)
    const header = requests.find(one => one.target === item && isUnfinished(one))
    const waiting = check(`The message is unfinished at ${item}.`, found(header !== undefined, headersWhole), [header], {
      fails: `Nothing of this session waits at ${item}.`, unknown: 'All the message headers of the session are needed.'
    })
    if (header === undefined) return [waiting]
    const states = statesOf(evidence, item)
    const awaited = [...requests, ...evidence.nearby.headers.rows]
      .find(one => one.source === item && one.type === 'request' && one.returnQueue !== '' && isUnfinished(one))
    const scheduled = Boolean(findItem(evidence.definitions, item)?.schedule) && states.at(-1)?.jobs.length === 0
    return [
      waiting,
      check(`${item} is enabled.`, scheduled ? null : not(isSwitchedOff(evidence, item)), [`item:${item}`], {
        fails: 'It is switched off.', unknown: `Whether ${item} is enabled, and within its schedule, is needed.`
      }),
      check('It is not itself waiting for another item.', awaited === undefined, [awaited], { fails: `It waits for ${awaited?.target}.` }),
      check('It made no progress and no retries between two readings.', motionless(evidence, header, states), states.map(state => state.reading), {
        fails: 'It is finishing or retrying messages.',
        unknown: `Two readings of the jobs of ${item} would settle it, the later one after its ResponseTimeout has run out.`
      })
    ]
  },
  advice: ({ item }, evidence) => ({
    happened: `${item} is enabled, but its job has stopped working: it finishes nothing and retries nothing.`,
    next: `Note what the job is doing on the Jobs page, then restart ${item} alone.`,
    resend: sessionOf(evidence).requests.some(header => header.target === item && header.status === 'delivered')
      ? { safe: 'ask-destination', why: 'The job had this message in hand and may have written it out. A restart will send it again.' }
      : { safe: 'no', why: 'It is still queued, and will go once the job runs again.' }
  })
}

function motionless (evidence: Evidence, header: Header, states: HostReading[]): Truth {
  const [first, last] = [states[0], states.at(-1)]
  if (last && last.jobs.length > 0 && last.jobs.every(job => /^dead$/i.test(job.status))) return true
  if (first === undefined || last === undefined || first === last) return last && isRetrying(last) ? false : null
  const jobs = (state: HostReading): string => JSON.stringify(state.jobs.map(job => [job.activeMessage, job.retry]))
  const logged = [...troublesOf(evidence, header.target), ...logsOf(evidence, header)].some(row => row.time >= first.reading.time)
  if (first.completed !== last.completed || jobs(first) !== jobs(last) || logged || isRetrying(last)) return false
  if (last.jobs.length === 0 && last.queued === 0) return null
  // A job that waits for a slow reply looks the same until its own timeout has passed.
  const seconds = Number(effectiveSetting(evidence.definitions, header.target, 'ResponseTimeout')?.value)
  const since = last.lastActivity ?? header.created
  return Date.parse(last.reading.time) - Date.parse(since) > (seconds > 0 ? seconds : REPLY_WAIT_SECONDS) * 1000 || null
}
