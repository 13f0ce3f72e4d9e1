import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { chownSync, globSync, mkdtempSync, rmSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import pg from 'pg'

const [initdb] = globSync('/usr/lib/postgresql/*/bin/initdb')
const NOBODY = 65534

export const needsPostgres = { skip: !initdb && !process.env.CI && 'PostgreSQL is not installed' }

/** A server of the test's own, and a client of it. PostgreSQL refuses to run as root. */
export async function startPostgres (t) {
  const directory = mkdtempSync(join(tmpdir(), 'isaiah-postgres-'))
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {}
  if (user.uid) chownSync(directory, NOBODY, NOBODY)
  const options = { ...user, cwd: directory, stdio: 'ignore' } as const
  execFileSync(initdb, ['--pgdata=data', '--username=owner', '--auth=trust', '--no-sync', '--no-locale', '--encoding=UTF8'], options)
  const spare = createServer().listen(0, '127.0.0.1')
  await once(spare, 'listening')
  const { port } = spare.address()
  await once(spare.close(), 'close')
  const server = spawn(join(dirname(initdb), 'postgres'), ['-D', 'data', '-h', '127.0.0.1', '-p', `${port}`, '-k', '', '-F'], options)
  const ended = once(server, 'exit')
  const url = `postgres://owner@127.0.0.1:${port}/postgres`
  const pool = new pg.Pool({ connectionString: url }).on('error', () => {})
  const stop = async () => { server.kill('SIGINT'); await ended }
  t.teardown(async () => {
    await pool.end()
    await stop()
    rmSync(directory, { recursive: true })
  })
  while (!await pool.query('SELECT 1').catch(() => false)) {
    if (server.exitCode !== null) throw new Error('PostgreSQL did not start')
    await setTimeout(50)
  }
  return { url, stop, query: sql => pool.query(sql) }
}
