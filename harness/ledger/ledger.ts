import assert from 'node:assert'
import { randomUUID } from 'node:crypto'
import { closeSync, openSync } from 'node:fs'
import { DatabaseSync, type SQLInputValue, type StatementSync } from 'node:sqlite'
import type { Clock } from '../clock.ts'
import { messageOf } from '../refusal.ts'
import { ledgerCodeOf, LedgerFault } from './ledger-fault.ts'

/** One feature's tables. Its version is the number of migrations applied, so a released migration is never edited. */
export interface Schema { name: string, migrations: string[] }

const BUSY_TIMEOUT_MS = 10_000
/** Waiting blocks the whole process, so a lock that has outlasted one wait gets only short ones, and reads go on being answered. */
const LOCKED_TIMEOUT_MS = 20

/** The one SQLite file that the service and commands open side by side. */
export class Ledger {
  readonly db: DatabaseSync
  readonly clock: Clock
  /** Names this process in leases. */
  readonly owner = `${process.pid}-${randomUUID()}`
  /** What is wrong with the file. A write that succeeds clears it, unless it is damage. */
  fault: LedgerFault | null = null
  readonly #file: string
  readonly #statements = new Map<string, StatementSync>()

  constructor (file: string, schemas: Schema[], clock: Clock) {
    this.clock = clock
    this.#file = file
    try {
      closeSync(openSync(file, 'a', 0o600))
      this.db = new DatabaseSync(file, { timeout: BUSY_TIMEOUT_MS })
      this.#useWriteAheadLog()
      // On macOS only `fullfsync` takes a write past the disk's own cache. Elsewhere it does nothing.
      this.db.exec('PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON')
      this.#migrate(schemas)
    } catch (cause) {
      if (cause instanceof LedgerFault) throw cause
      const code = ledgerCodeOf(cause)
      throw code ? new LedgerFault(code, file, cause as Error) : new Error(`Cannot open the ledger ${file}: ${messageOf(cause)}.`, { cause })
    }
  }

  get<Row> (sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.#guarded(() => this.#prepare(sql).get(...values)) as Row | undefined
  }

  all<Row> (sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#guarded(() => this.#prepare(sql).all(...values)) as Row[]
  }

  run (sql: string, ...values: SQLInputValue[]): { changes: number, id: number } {
    const { changes, lastInsertRowid } = this.#guarded(() => this.#prepare(sql).run(...values))
    if (changes > 0 && !this.db.isTransaction) this.#recover()
    return { changes: Number(changes), id: Number(lastInsertRowid) }
  }

  /**
   * Runs synchronous work under the write lock; inside another transaction it joins that one.
   * Every commit survives a killed process. A `durable` one also survives a power cut, as the claim before a write must.
   */
  transaction<T> (work: () => T, { durable = false } = {}): T {
    if (this.db.isTransaction) return work()
    if (durable) this.db.exec('PRAGMA synchronous = FULL')
    try {
      this.#guarded(() => this.db.exec('BEGIN IMMEDIATE'))
      const result = work()
      assert(!(result instanceof Promise), 'A transaction must not await')
      this.#guarded(() => this.db.exec('COMMIT'))
      this.#recover()
      return result
    } finally {
      if (this.db.isTransaction) this.db.exec('ROLLBACK')
      if (durable) this.db.exec('PRAGMA synchronous = NORMAL')
    }
  }

  /** Changes when the ledger is restored from a backup. Keys and timers of another epoch are void. */
  epoch (): string {
    const row = this.get<{ epoch: string }>('SELECT epoch FROM ledger')
    assert(row)
    return row.epoch
  }

  renewEpoch (): void {
    this.run('UPDATE ledger SET epoch = ?', randomUUID())
  }

  close (): void {
    this.db.close()
  }

  #guarded<T> (work: () => T): T {
    try {
      return work()
    } catch (error) {
      const code = ledgerCodeOf(error)
      if (!code) throw error
      if (code === 'ledger_locked') this.db.exec(`PRAGMA busy_timeout = ${LOCKED_TIMEOUT_MS}`)
      const fault = new LedgerFault(code, this.#file, error as Error)
      if (this.fault?.code !== 'ledger_damaged') this.fault = fault
      throw fault
    }
  }

  #recover (): void {
    if (!this.fault) return
    this.db.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`)
    if (this.fault.code !== 'ledger_damaged') this.fault = null
  }

  #prepare (sql: string): StatementSync {
    let statement = this.#statements.get(sql)
    if (!statement) this.#statements.set(sql, statement = this.db.prepare(sql))
    return statement
  }

  /** Two processes that make the same new file at once are refused without the busy timeout's wait. */
  #useWriteAheadLog (untilMs = performance.now() + BUSY_TIMEOUT_MS): void {
    try {
      this.db.exec('PRAGMA journal_mode = WAL')
    } catch (error) {
      if (performance.now() > untilMs || ledgerCodeOf(error) !== 'ledger_locked') throw error
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10)
      this.#useWriteAheadLog(untilMs)
    }
  }

  #migrate (schemas: Schema[]): void {
    this.db.exec('CREATE TABLE IF NOT EXISTS versions (name TEXT PRIMARY KEY, version INTEGER NOT NULL) STRICT')
    const pending = (): Array<{ schema: Schema, version: number }> => {
      const stored = new Map(this.all<{ name: string, version: number }>('SELECT * FROM versions').map(row => [row.name, row.version]))
      for (const [name, version] of stored) {
        const known = schemas.find(schema => schema.name === name)?.migrations.length ?? 0
        if (version > known) throw new Error(`a newer isaiah wrote it (${name} version ${version}), so upgrade this one`)
      }
      return schemas.map(schema => ({ schema, version: stored.get(schema.name) ?? 0 }))
        .filter(({ schema, version }) => version < schema.migrations.length)
    }
    if (pending().length === 0) return
    this.transaction(() => {
      for (const { schema, version } of pending()) {
        for (const migration of schema.migrations.slice(version)) this.db.exec(migration)
        this.run('INSERT OR REPLACE INTO versions VALUES (?, ?)', schema.name, schema.migrations.length)
      }
    })
  }
}

export const ledgerSchema: Schema = {
  name: 'ledger',
  migrations: ['CREATE TABLE ledger (epoch TEXT NOT NULL) STRICT; INSERT INTO ledger VALUES (lower(hex(randomblob(16))))']
}
