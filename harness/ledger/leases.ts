import type { Ledger, Schema } from './ledger.ts'

const LEASE_MS = 30_000
const RENEW_EVERY_MS = 5_000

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
    ledger.run('INSERT OR REPLACE INTO leases VALUES (?, ?, ?)', name, ledger.owner, ledger.clock.now() + LEASE_MS).changes === 1)
  if (!taken) return null
  const lost = new AbortController()
  const timer = setInterval(() => {
    try {
      const { changes } = ledger.run('UPDATE leases SET expires = ? WHERE name = ? AND owner = ?', ledger.clock.now() + LEASE_MS, name, ledger.owner)
      if (changes === 0) lost.abort(new Error(`Another process took over ${name}.`))
    } catch (error) {
      lost.abort(error)
    }
  }, RENEW_EVERY_MS).unref()
  return {
    lost: lost.signal,
    [Symbol.dispose] () {
      clearInterval(timer)
      if (ledger.db.isOpen) ledger.run('DELETE FROM leases WHERE name = ? AND owner = ?', name, ledger.owner)
    }
  }
}

/** A lease ends when it is not renewed, or at once when its process is gone: a ledger in WAL mode is used from one machine. */
export function isLeased (ledger: Ledger, name: string): boolean {
  const lease = ledger.get<{ owner: string, expires: number }>('SELECT owner, expires FROM leases WHERE name = ?', name)
  if (!lease) return false
  return lease.owner === ledger.owner || (lease.expires > ledger.clock.now() && isAlive(parseInt(lease.owner)))
}

export function isAlive (pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM'
  }
}
