import { randomInt } from 'node:crypto'
import type { Pool, QueryConfig } from 'pg'
import { text } from '../cells.ts'
import { authorityOf, secretOf } from '../secrets.ts'
import type { ProbeSettings } from '../settings.ts'
import { type Probe, receiptStatus, TIMEOUT_SECONDS, together, unknown, zonedTime } from './status.ts'

type SqlSettings = Extract<ProbeSettings, { kind: 'sql' }>

const ROWS_MAX = 1000

/** Runs the site's query on PostgreSQL, in a read-only transaction that is always rolled back. */
export function sqlProbe (settings: SqlSettings): Probe {
  let opening: Promise<Pool> | undefined
  const timeoutMs = Math.ceil((settings.timeoutSeconds ?? TIMEOUT_SECONDS) * 1000)
  return {
    async ask (id) {
      const client = await (await (opening ??= openPool(settings, timeoutMs))).connect()
      // A connection that breaks also fails the query that is waiting on it, which is where it is reported.
      const ignore = (): void => {}
      client.on('error', ignore)
      let sound = false
      try {
        await client.query(`BEGIN READ ONLY; SET LOCAL statement_timeout = ${timeoutMs}`)
        const query: QueryConfig = { text: `SELECT * FROM (\n${settings.query.replace(/;\s*$/, '')}\n) AS copies LIMIT ${ROWS_MAX + 1}`, values: [id] }
        const { rows, fields } = await client.query<Record<string, unknown>>(query)
        // Rows are all that a query without a status can show, so it must give none for an id that nobody sent.
        const bare = rows.length > 0 && !fields.some(field => field.name === 'status')
        const control = bare ? await client.query({ ...query, values: [String(randomInt(1e9, 2e9))] }) : undefined
        await client.query('ROLLBACK')
        sound = true
        if (rows.length > ROWS_MAX) return unknown(`The query gave more than ${ROWS_MAX} rows for one id.`)
        if (control?.rowCount) return unknown('The query gives a row for a made-up id too. It must give one for each copy, and not count.')
        return together(rows.map(row => ({
          status: 'status' in row ? receiptStatus(text(row.status)) : 'held',
          copies: null,
          time: row.time instanceof Date && fields.some(isZonedTime) ? row.time.toISOString() : zonedTime(row.time),
          text: text(row.text ?? row.status).slice(0, 2000)
        })))
      } finally {
        client.release(!sound)
        if (sound) client.off('error', ignore)
      }
    },
    async close () {
      await (await opening?.catch(() => undefined))?.end()
    }
  }
}

const TIMESTAMPTZ = 1184
const isZonedTime = (field: { name: string, dataTypeID: number }): boolean => field.name === 'time' && field.dataTypeID === TIMESTAMPTZ

async function openPool (settings: SqlSettings, timeoutMs: number): Promise<Pool> {
  const { default: pg } = await import('pg')
  const url = new URL(settings.url)
  const secret = secretOf(settings)
  if (secret !== undefined) url.password = encodeURIComponent(secret)
  // A mode in the URL would replace the authority that is given here.
  if (settings.caFile !== undefined) url.searchParams.delete('sslmode')
  const pool = new pg.Pool({
    connectionString: url.href,
    ...(settings.caFile !== undefined && { ssl: authorityOf(settings.caFile) }),
    max: 2,
    application_name: 'isaiah',
    connectionTimeoutMillis: timeoutMs,
    query_timeout: timeoutMs + 1000
  })
  // An idle connection that breaks leaves the pool, and the next look-up opens another.
  return pool.on('error', () => {})
}
