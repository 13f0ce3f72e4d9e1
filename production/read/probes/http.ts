import { randomInt } from 'node:crypto'
import { isObject } from '../../model/plain.ts'
import { text } from '../cells.ts'
import type { ProbeSettings } from '../settings.ts'
import { ABSENT, type Answer, type Probe, receiptStatus, together, unknown, zonedTime } from './status.ts'
import { type Page, webLookUp } from './web-look-up.ts'

const NESTING_MAX = 8

/** A wrong URL gives 404 for everything and a login page gives 200 for everything, so neither status is believed by itself. */
export function httpProbe (settings: Extract<ProbeSettings, { kind: 'http' }>): Probe {
  const { get, close } = webLookUp(settings, { accept: 'application/json' })
  const { knownId, absentText, statusField } = settings

  async function ask (id: string, signal?: AbortSignal): Promise<Answer> {
    if (/^\.\.?$/.test(id)) return unknown('An id of dots cannot stand in a URL.')
    const lookUp = (value: string) => get(settings.url.replaceAll('{id}', () => encodeURIComponent(value)), signal)
    const page = await lookUp(id)
    const word = isObject(page.json) ? page.json.status : undefined
    if (page.status === 404) {
      if (word === 'absent' || (absentText !== undefined && page.text.includes(absentText))) return ABSENT
      if (knownId !== undefined && recordsOf(await lookUp(knownId), knownId).length > 0) return ABSENT
      return unknown('It answered 404, as a wrong URL also would. Give the probe a knownId that it finds, or an absentText.')
    }
    if (page.status !== 200) return unknown(`It answered ${page.status}.`)
    if (isEmptyList(page)) return ABSENT
    if (statusField === undefined && isObject(page.json) && (word === 'held' || word === 'rejected' || word === 'absent')) {
      const { id: named = id, copies } = page.json
      if (text(named) !== id) return unknown('It answered about another id.')
      return { ...answerOf(page.json, word), copies: Number.isSafeInteger(copies) ? Number(copies) : word === 'held' ? null : 0 }
    }
    const records = recordsOf(page, id)
    if (records.length === 0) return unknown('It answered 200, but not with JSON that names the id.')
    if (statusField === undefined) {
      const control = await lookUp(id.replace(/./gsu, () => String(randomInt(1, 10))).padEnd(9, '7'))
      if (control.status !== 404 && !isEmptyList(control)) return unknown('It does not deny a made-up id either. Give the probe a statusField.')
    }
    const answer = together(records.map(record => {
      const status = receiptStatus(text(record[statusField ?? 'status']))
      return answerOf(record, status === 'unknown' && statusField === undefined ? 'held' : status)
    }))
    // One record of an id says nothing of how often it was sent.
    return answer.status === 'held' && !Array.isArray(page.json) ? { ...answer, copies: null } : answer
  }

  const answerOf = (record: Record<string, unknown>, status: Answer['status']): Answer =>
    ({ status, copies: null, time: zonedTime(record.time), text: text(record.text ?? record[statusField ?? 'status']).slice(0, 2000) })

  return { ask, close }
}

const isEmptyList = ({ status, json }: Page): boolean => status === 200 && Array.isArray(json) && json.length === 0

const recordsOf = ({ status, json }: Page, id: string): Array<Record<string, unknown>> =>
  status === 200 ? [json].flat().filter(isObject).filter(record => names(record, id, NESTING_MAX)) : []

function names (value: unknown, id: string, depthLeft: number): boolean {
  if (typeof value !== 'object' || value === null) return typeof value !== 'boolean' && text(value) === id
  return depthLeft > 0 && Object.values(value).some(inner => names(inner, id, depthLeft - 1))
}
