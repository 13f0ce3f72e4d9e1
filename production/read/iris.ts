import type { Origin } from '../model/evidence.ts'
import { Atelier } from './atelier.ts'
import { AtelierFault } from './atelier-fault.ts'
import { text, utcTime } from './cells.ts'
import { type Query, readRows, Unreadable } from './database.ts'
import { currentProduction, readHosts, stateOf } from './live-state.ts'
import { readerOver } from './reader.ts'
import type { ServerSettings } from './settings.ts'
import type { Source } from './source.ts'
import { CLOCK, PRODUCTION_STATUS } from './statements.ts'

const NO_PRIVILEGE = -99

/** Nothing is sent until the first read. */
export function connect (settings: ServerSettings): Source & { atelier: Atelier } {
  const atelier = new Atelier(settings)
  const query = queryOver(atelier)
  // Every reading of the clock and of the live state renews these.
  let offsetMinutes: number | undefined
  let production = settings.production

  async function now (): Promise<string> {
    const [row] = await atelier.query(CLOCK.sql)
    const [utc, wall] = [utcTime(row?.UtcTime), utcTime(row?.WallTime)]
    if (utc === null || wall === null) throw new AtelierFault('bad_answer', `${settings.url} did not tell its time. Run "isaiah doctor".`)
    offsetMinutes = Math.round((Date.parse(wall) - Date.parse(utc)) / 60_000)
    return utc
  }

  async function status () {
    const read = await readRows(query, PRODUCTION_STATUS)
    production = settings.production ?? (text(currentProduction(read.rows)?.Production) || production)
    return read
  }

  async function origin (): Promise<Origin> {
    const [{ id, version }] = await Promise.all([atelier.info(), offsetMinutes ?? now(), production ?? status()])
    const kind = version.startsWith('isaiah sandbox') ? 'sandbox' : 'iris'
    return { kind, instance: id, namespace: settings.namespace.toUpperCase(), production: production ?? '', utcOffsetMinutes: offsetMinutes ?? null }
  }

  const source = readerOver({
    origin,
    now,
    query,
    zone: () => settings.timeZone ?? offsetMinutes ?? 0,
    async document (name) {
      try {
        return await atelier.getDocument(name)
      } catch (error) {
        if (error instanceof AtelierFault && error.code === 'forbidden') return null
        throw error
      }
    },
    async readings (items) {
      const [time, productions, hostsIn] = await Promise.all([now(), status(), readHosts(query, items)])
      const hosts = hostsIn(settings.timeZone ?? offsetMinutes ?? 0)
      const gap = productions.gap ?? hosts.gap
      return { rows: [{ ref: 'reading:1', time, production: stateOf(productions.rows, production), hosts: hosts.rows }], ...(gap && { gap }) }
    },
    close: () => atelier.close()
  })
  return { ...source, atelier }
}

/** The server answered, and would not run this statement: other tables may still be readable. */
const queryOver = (atelier: Atelier): Query => async (sql, parameters) => {
  try {
    return await atelier.query(sql, parameters)
  } catch (cause) {
    if (!(cause instanceof AtelierFault) || cause.code !== 'sql_failed') throw cause
    throw new Unreadable(cause.sqlCode === NO_PRIVILEGE || cause.message.includes('<PROTECT>') ? 'denied' : 'unavailable', cause.message, { cause })
  }
}
