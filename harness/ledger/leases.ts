import { LedgerFault } from './ledger-fault.ts'
import type { Ledger, Schema } from './ledger.ts'

const LEASE_MS = 30_000
const RENEW_EVERY_MS = 5_000
const STOP_POLL_MS = 100

/** What each ledger's process is really working on. Its row may outlast that, when the ledger could not be written at the end. */
const holdings = new WeakMap<Ledger, Set<string>>()

/** Every process on a machine shares this clock, and setting the time does not move it. */
const steadyMs = (): number => Number(process.hrtime.bigint() / 1_000_000n)

export const leasesSchema: Schema = {
  name: 'leases',
  migrations: ['CREATE TABLE leases (name TEXT PRIMARY KEY, owner TEXT NOT NULL, expires INTEGER NOT NULL) STRICT']
}

export interface Lease extends Disposable {
  /** Aborts when another owner has taken the work over. */
  lost: AbortSignal
}

/** Takes the named work and keeps renewing it until disposed. Null while anyone, this process included, holds it. */
export function takeLease (ledger: Ledger, name: string): Lease | null {
  const taken = ledger.transaction(() => !isLeased(ledger, name) &&
    ledger.run('INSERT OR REPLACE INTO leases VALUES (?, ?, ?)', name, ledger.owner, steadyMs() + LEASE_MS).changes === 1)
  if (!taken) return null
  const held = holdings.get(ledger) ?? new Set()
  holdings.set(ledger, held.add(name))
  const lost = new AbortController()
  const timer = setInterval(() => {
    try {
      const { changes } = ledger.run('UPDATE leases SET expires = ? WHERE name = ? AND owner = ?', steadyMs() + LEASE_MS, name, ledger.owner)
      if (changes === 0) lost.abort(new Error(`Another process took over ${name}.`))
    } catch (error) {
      lost.abort(error)
    }
  }, RENEW_EVERY_MS).unref()
  return {
    lost: lost.signal,
    [Symbol.dispose] () {
      clearInterval(timer)
      held.delete(name)
      try {
        if (ledger.db.isOpen) ledger.run('DELETE FROM leases WHERE name = ? AND owner = ?', name, ledger.owner)
      } catch (error) {
        // The row lapses by itself, and an error here would hide the work's own result.
        if (!(error instanceof LedgerFault)) throw error
      }
    }
  }
}

/** A lease ends when it is not renewed, or at once when its process is gone: a ledger in WAL mode is used from one machine. */
export function isLeased (ledger: Ledger, name: string): boolean {
  const lease = ledger.get<{ owner: string, expires: number }>('SELECT owner, expires FROM leases WHERE name = ?', name)
  if (!lease) return false
  if (lease.owner === ledger.owner) return holdings.get(ledger)?.has(name) === true
  // One that seems to last longer than any can is from before the machine restarted.
  const leftMs = lease.expires - steadyMs()
  return leftMs > 0 && leftMs <= LEASE_MS && isAlive(parseInt(lease.owner))
}

/** Watches the ledger for a request to stop. A ledger that cannot be read stops the work too, and not the whole process. */
export function abortWhen (isRequested: () => boolean, controller: AbortController): NodeJS.Timeout {
  return setInterval(() => {
    try {
      if (isRequested()) controller.abort()
    } catch (error) {
      controller.abort(error)
    }
  }, STOP_POLL_MS)
}

function isAlive (pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM'
  }
}
