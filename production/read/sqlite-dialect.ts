import type { DatabaseSync, StatementSync } from 'node:sqlite'
import { type Query, Unreadable } from './database.ts'

const TOKEN = /'(?:[^']|'')*'|"(?:[^"]|"")*"|--[^\n]*|\/\*[^]*?\*\/|[%$\p{L}_][\p{L}\p{N}_.]*|\d+|\S/gu
const BEFORE_TABLE = new Set(['FROM', 'JOIN', 'INTO', 'UPDATE'])
const ENDS_SELECT = new Set([')', ';'])

/** SQLite compares exactly and holds a `%Status` as text, so `%EXACT` and `%ODBCOUT` leave only their brackets. */
const WORDS = new Map([
  ['%EXACT', ''], ['%ODBCOUT', ''], ['$LISTTOSTRING', ''], ['%ID', 'ID'], ['%NOINDEX', '+'], ['CHAR_LENGTH', 'LENGTH'],
  ['CURRENT_TIMESTAMP', 'GETDATE()']
])

/** The part of IRIS SQL that isaiah sends, for the tables of `record-tables.ts`. Parameters keep their order. */
export function toSqlite (irisSql: string): string {
  const tokens = [...irisSql.matchAll(TOKEN)]
  // The TOP of each open bracket's SELECT, which becomes a LIMIT where that bracket closes.
  const limits: string[] = ['']
  let sqlite = ''
  let end = 0
  let previous = ''
  let parameterCount = 0
  for (const { 0: token, index } of tokens) {
    const word = token.toUpperCase()
    if (word.startsWith('--') || word.startsWith('/*')) continue
    let translated = token === '?' ? `?${++parameterCount}` : WORDS.get(word) ?? token
    if (word === 'TOP' && (previous === 'SELECT' || previous === 'DISTINCT')) {
      translated = ''
    } else if (previous === 'TOP') {
      limits[limits.length - 1] = word === 'ALL' ? '' : ` LIMIT ${translated}`
      translated = ''
    } else if (BEFORE_TABLE.has(previous) && /^[^"'].*\./.test(token)) {
      translated = `"${token}"`
    } else if (token === '(') {
      limits.push('')
    } else if (ENDS_SELECT.has(token)) {
      translated = `${limits.pop() ?? ''}${token}`
    }
    sqlite += (index > end ? ' ' : '') + translated
    end = index + token.length
    previous = word
  }
  return sqlite + (limits.pop() ?? '')
}

/** The clock that `GETUTCDATE()` and `GETDATE()` show. Left out, this machine's, in UTC. */
export interface ServerClock { nowMs (): number, utcOffsetMinutes: number }

export function registerIrisFunctions (db: DatabaseSync, clock: ServerClock = { nowMs: Date.now, utcOffsetMinutes: 0 }): void {
  const timestamp = (offsetMinutes: number) => new Date(clock.nowMs() + offsetMinutes * 60_000).toISOString().slice(0, -1).replace('T', ' ')
  db.function('GETUTCDATE', { varargs: true }, () => timestamp(0))
  db.function('GETDATE', { varargs: true }, () => timestamp(clock.utcOffsetMinutes))
}

const PREPARED_MAX = 500

/** Answers IRIS SQL from SQLite. A table or column that is not there is `Unreadable`, so create only the tables whose rows you have. */
export function sqliteQuery (db: DatabaseSync): Query {
  const prepared = new Map<string, StatementSync>()
  return async (sql, parameters) => {
    try {
      if (prepared.size >= PREPARED_MAX) prepared.clear()
      const statement = prepared.get(sql) ?? db.prepare(toSqlite(sql))
      prepared.set(sql, statement)
      return statement.all(...parameters)
    } catch (cause) {
      if (cause instanceof Error && /^no such (table|column)/.test(cause.message)) throw new Unreadable('unavailable', cause.message, { cause })
      throw cause
    }
  }
}
