import { createHash } from 'node:crypto'
import {
  chmodSync, copyFileSync, createReadStream, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, renameSync,
  rmSync, statSync, writeFileSync
} from 'node:fs'
import { dirname, join, relative, resolve, sep } from 'node:path'
import { backup, DatabaseSync } from 'node:sqlite'
import { pipeline } from 'node:stream/promises'
import { z } from 'zod'
import { InputError } from '../../production/model/input-error.ts'
import { signHead } from '../access/audit.ts'
import { stepAt } from '../access/authenticator.ts'
import { asApprover, needsApprover, type Credentials } from '../access/operators.ts'
import { spendEveryStepUpTo } from '../access/store.ts'
import { timeOf, type Clock } from '../clock.ts'
import { messageOf, Refusal } from '../refusal.ts'
import { SCHEMAS } from '../schemas.ts'
import type { Service } from '../service.ts'
import { appendEvent } from './events.ts'
import { ledgerCodeOf } from './ledger-fault.ts'
import { Ledger } from './ledger.ts'

const LEDGER = 'ledger.sqlite'
const MANIFEST = 'isaiah-backup.json'
/** What can be made again, and what an earlier restore set aside. */
const LEFT_OUT = /^(?:exports|sandbox|before-restore-.*|restoring-.*)$/
/** The ledger is copied by SQLite, and a draft is about to be renamed. */
const IN_USE = /^(?:ledger\.sqlite(?:-wal|-shm)?|(?:config|audit-head)\.json\.new)$/

const manifestSchema = z.object({
  version: z.literal(1),
  createdAt: z.string(),
  /** Each file's SHA-256, by its path within the home. */
  files: z.record(z.string().refine(path => path.split(/[\\/]/).every(part => part !== '' && part !== '..' && part !== '.')), z.string())
})
type Manifest = z.output<typeof manifestSchema>

export interface Restoring { home: string, directory: string, clock: Clock, actor: string, askApprover (): Promise<Credentials> }

/** Copies the home into a new folder, while a service may be running. The manifest is written last, so half a backup never passes. */
export async function backUp (
  service: Service, to: string, actor: string
): Promise<{ directory: string, createdAt: string, files: number }> {
  const { home, ledger } = service
  const directory = resolve(to)
  if (`${directory}${sep}`.startsWith(`${resolve(home)}${sep}`)) throw new InputError(`${to} is inside the home. Keep a backup elsewhere.`)
  if (existsSync(directory) && (!statSync(directory).isDirectory() || readdirSync(directory).length > 0)) {
    throw new InputError(`${to} exists already. Name a new folder.`)
  }
  appendEvent(ledger, { type: 'ledger.backed_up', subject: 'ledger', actor, audited: true })
  signHead(service)
  mkdirSync(directory, { recursive: true, mode: 0o700 })
  try {
    return await copyHome(service, directory)
  } catch (cause) {
    // The folder was empty, and what it holds now is patient data that restores nothing.
    for (const name of readdirSync(directory)) rmSync(join(directory, name), { recursive: true })
    throw new Error(`Could not back up to ${to}: ${messageOf(cause)}. Check that its disk has room. Nothing was left there.`, { cause })
  }
}

async function copyHome ({ home, ledger, clock }: Service, directory: string): ReturnType<typeof backUp> {
  // The signed head is copied before the ledger, so that it never names an event which the copy lacks.
  const paths = entriesOf(home).filter(name => !IN_USE.test(name)).flatMap(name => filesAt(home, name))
  for (const path of paths) copyPrivately(home, directory, path)
  writeFileSync(join(directory, LEDGER), '', { mode: 0o600 })
  // One step: a copy made in several starts again whenever another process writes.
  await backup(ledger.db, join(directory, LEDGER), { rate: 2 ** 31 - 1 })

  const manifest: Manifest = { version: 1, createdAt: timeOf(clock), files: {} }
  for (const path of [...paths, LEDGER]) manifest.files[path] = await digestOfFile(join(directory, path))
  writeFileSync(join(directory, MANIFEST), JSON.stringify(manifest, null, 2), { mode: 0o600, flush: true })
  return { directory, createdAt: manifest.createdAt, files: paths.length + 1 }
}

/** Nothing in the home is touched until the backup has been checked and made ready, and what was there is set aside, never deleted. */
export async function restore (restoring: Restoring): Promise<{ createdAt: string, setAside: string | null }> {
  const { home, directory, clock } = restoring
  const manifest = readManifest(directory)
  mkdirSync(home, { recursive: true, mode: 0o700 })
  const actor = (isUsable(home) ? await approverOf(restoring) : null) ?? restoring.actor
  const staging = mkdtempSync(join(home, 'restoring-'))
  try {
    await stage(directory, manifest, staging)
    renew(staging, clock, actor, manifest)
    // A service may have started in the meantime.
    isUsable(home)
    const present = entriesOf(home)
    const setAside = present.length > 0 ? mkdtempSync(join(home, `before-restore-${timeOf(clock).slice(0, 10)}-`)) : null
    if (setAside) for (const name of present) renameSync(join(home, name), join(setAside, name))
    for (const name of readdirSync(staging)) renameSync(join(staging, name), join(home, name))
    return { createdAt: manifest.createdAt, setAside }
  } finally {
    rmSync(staging, { recursive: true })
  }
}

function readManifest (directory: string): Manifest {
  try {
    const manifest = manifestSchema.parse(JSON.parse(readFileSync(join(directory, MANIFEST), 'utf8')))
    z.string().parse(manifest.files[LEDGER])
    return manifest
  } catch (cause) {
    throw new InputError(`${directory} is not a finished backup of version 1: its ${MANIFEST} is missing or unreadable.`, { cause })
  }
}

/** False when the home's ledger is absent or damaged. Refuses while any other process has it open. */
function isUsable (home: string): boolean {
  if (!existsSync(join(home, LEDGER))) return false
  try {
    using db = new DatabaseSync(join(home, LEDGER))
    db.exec('PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT')
    return isSound(db)
  } catch (error) {
    const code = ledgerCodeOf(error)
    if (code === 'ledger_locked') throw new Refusal('service_running', 'A service or command is using this home. Stop it, then restore.')
    if (code === 'ledger_damaged') return false
    throw error
  }
}

/** A backup brings its own operators, so restoring one is a way to change them. */
async function approverOf ({ home, clock, askApprover }: Restoring): Promise<string | null> {
  const access = { home, demo: null, ledger: new Ledger(join(home, LEDGER), SCHEMAS, clock) }
  try {
    return await asApprover(access, needsApprover(access) ? await askApprover() : undefined, actor => actor)
  } finally {
    access.ledger.close()
  }
}

async function stage (directory: string, manifest: Manifest, staging: string): Promise<void> {
  for (const [path, digest] of Object.entries(manifest.files)) {
    if (!existsSync(join(directory, path))) throw new InputError(`The backup lacks ${join(directory, path)}. Nothing was changed.`)
    copyPrivately(directory, staging, path)
    if (await digestOfFile(join(staging, path)) !== digest) {
      throw new InputError(`${join(directory, path)} has changed since the backup was made. Nothing was changed.`)
    }
  }
}

/** Keys, sessions, timers and authenticator codes from before the restore may have been used since the backup, so none survives. */
function renew (staging: string, clock: Clock, actor: string, { createdAt }: Manifest): void {
  let ledger: Ledger
  try {
    ledger = new Ledger(join(staging, LEDGER), SCHEMAS, clock)
  } catch (error) {
    throw new InputError(`The backup's ledger cannot be used: ${messageOf((error as Error).cause)}. Nothing was changed.`, { cause: error })
  }
  try {
    if (!isSound(ledger.db)) throw new InputError('The ledger was already damaged when this backup was made. Nothing was changed.')
    ledger.renewEpoch()
    spendEveryStepUpTo(ledger, stepAt(clock.now()) + 1)
    appendEvent(ledger, { type: 'ledger.restored', subject: 'ledger', actor, data: { backupCreatedAt: createdAt }, audited: true })
    signHead({ home: staging, ledger })
  } finally {
    ledger.close()
  }
}

const isSound = (db: DatabaseSync): boolean => db.prepare('PRAGMA quick_check(1)').get()?.quick_check === 'ok'

const entriesOf = (home: string): string[] => readdirSync(home).filter(name => !LEFT_OUT.test(name))

/** A link is copied as what it leads to, since that may be gone when the backup is needed. A link to a folder above it is passed over. */
function filesAt (home: string, name: string, above = [realpathSync(home)]): string[] {
  const path = resolve(home, name)
  const stats = statSync(path, { throwIfNoEntry: false })
  if (stats?.isDirectory()) {
    const real = realpathSync(path)
    return above.includes(real) ? [] : readdirSync(path).flatMap(inner => filesAt(home, join(name, inner), [...above, real]))
  }
  return stats?.isFile() ? [relative(home, path).split(sep).join('/')] : []
}

function copyPrivately (from: string, to: string, path: string): void {
  mkdirSync(dirname(join(to, path)), { recursive: true, mode: 0o700 })
  copyFileSync(join(from, path), join(to, path))
  chmodSync(join(to, path), statSync(join(from, path)).mode & 0o100 ? 0o700 : 0o600)
}

async function digestOfFile (file: string): Promise<string> {
  const digest = createHash('sha256')
  await pipeline(createReadStream(file), digest)
  return digest.digest('hex')
}
