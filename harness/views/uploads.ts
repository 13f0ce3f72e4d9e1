import { randomBytes } from 'node:crypto'
import { appendFileSync, mkdirSync, statSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { dirname, join, sep } from 'node:path'
import { z } from 'zod'
import { InputError } from '../../production/model/input-error.ts'
import type { Job } from '../background.ts'
import { timeOf } from '../clock.ts'
import { Refusal } from '../refusal.ts'
import type { Service } from '../service.ts'
import { deleteUpload, findUpload, listUploads, saveUpload, type Upload } from './store.ts'

export const UPLOAD_FILES_MAX = 10_000
export const UPLOAD_BYTES_MAX = 4e9
export const KEPT_DAYS = 7
const ALL_BYTES_MAX = 20e9
const UPLOADS_MAX = 200
const DAY_MS = 86_400_000

/** A name that means the same, and stays inside its folder, on every system. */
const PART = /^(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))[^\p{Cc}\\/:*?"<>|]{1,200}(?<![. ])$/iu

export const uploadPath = z.string().max(1000).refine(
  path => path.split('/').length <= 8 && path.split('/').every(part => PART.test(part)),
  'Give a relative path, at most 8 deep, with no control character and none of \\ : * ? " < > |'
)

const directoryOf = ({ home }: Service, { uploadId }: Upload): string => join(home, 'uploads', uploadId)

/** The sizes are declared first, so that a folder past a limit is refused before any of it is sent. */
export function beginUpload (service: Service, by: string, declared: Pick<Upload, 'kind' | 'files' | 'bytes'>): Upload {
  const nothingYet = { receivedFiles: 0, receivedBytes: 0, connection: null, production: null, cacheFile: null }
  const upload = { uploadId: `upload-${randomBytes(6).toString('hex')}`, by, at: timeOf(service.clock), ...declared, ...nothingYet }
  service.ledger.transaction(() => {
    const kept = listUploads(service.ledger)
    if (kept.length >= UPLOADS_MAX || kept.reduce((sum, each) => sum + each.bytes, upload.bytes) > ALL_BYTES_MAX) {
      throw new Refusal('uploads_full', `The service keeps at most ${UPLOADS_MAX} uploads, of ${ALL_BYTES_MAX / 1e9} GB in all. Remove some.`)
    }
    saveUpload(service.ledger, upload)
  })
  mkdirSync(directoryOf(service, upload), { recursive: true, mode: 0o700 })
  return upload
}

export function loadUpload ({ ledger }: Service, uploadId: string): Upload {
  const upload = findUpload(ledger, uploadId)
  if (!upload) throw new Refusal('not_found', `There is no such upload. They are removed after ${KEPT_DAYS} days.`)
  return upload
}

export interface Piece { path: string, offset: number, base64: string }

/** Pieces come in order, so a lost or repeated one is refused and never leaves a file that looks whole. */
export function addPieces (service: Service, uploadId: string, pieces: Piece[]): void {
  for (const { path, offset, base64 } of pieces) {
    const upload = loadUpload(service, uploadId)
    const file = join(directoryOf(service, upload), path)
    const bytes = Buffer.from(base64, 'base64')
    try {
      const held = statSync(file, { throwIfNoEntry: false })
      if (held ? !held.isFile() || held.size !== offset : offset !== 0) throw new InputError('A file was sent twice, or a piece of it is out of order.')
      const received = { receivedFiles: upload.receivedFiles + (held ? 0 : 1), receivedBytes: upload.receivedBytes + bytes.length }
      if (received.receivedFiles > upload.files || received.receivedBytes > upload.bytes) throw new InputError('That is more than the upload declared.')
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
      appendFileSync(file, bytes, { mode: 0o600 })
      saveUpload(service.ledger, { ...upload, ...received })
    } catch (cause) {
      const { code } = cause as NodeJS.ErrnoException
      throw code === 'ENOTDIR' || code === 'ENAMETOOLONG' ? new InputError('A file\'s name is too long, or is also a folder\'s.', { cause }) : cause
    }
  }
}

export const isWhole = (upload: Upload): boolean => upload.receivedFiles === upload.files && upload.receivedBytes === upload.bytes

/** Reads a whole upload. Its errors name files as the person knows them, not by where the service put them. */
export async function withUpload<T> (
  service: Service, uploadId: string, read: (upload: Upload, directory: string) => Promise<T>
): Promise<T> {
  const upload = loadUpload(service, uploadId)
  const directory = directoryOf(service, upload)
  if (!isWhole(upload)) throw new InputError('The upload did not finish. Remove it, and bring the files again.')
  try {
    return await read(upload, directory)
  } catch (cause) {
    if (!(cause instanceof InputError)) throw cause
    const message = cause.message.replaceAll(directory + sep, '').replaceAll(directory, 'The upload')
    // The readers name the command's options. Here those are fields of a form.
    throw new InputError(message.replace(/(?<=\s|^)--([a-z][a-z-]+)/g, (_, option: string) => `the ${option.replaceAll('-', ' ')}`), { cause })
  }
}

export async function removeUpload (service: Service, upload: Upload): Promise<void> {
  await dropCache(service, upload)
  await rm(directoryOf(service, upload), { recursive: true, force: true })
  deleteUpload(service.ledger, upload)
}

/** The database that was made from the files holds the same patient data. */
export async function dropCache ({ productions }: Service, { connection, cacheFile }: Upload): Promise<void> {
  if (connection) await productions.forget(connection)
  if (cacheFile) await rm(cacheFile, { force: true })
}

export const uploadsJob: Job = {
  name: 'uploads',
  everyMs: 3_600_000,
  async run (service) {
    const now = Date.parse(timeOf(service.clock))
    const expired = listUploads(service.ledger).filter(upload => now - Date.parse(upload.at) > (isWhole(upload) ? KEPT_DAYS : 1) * DAY_MS)
    for (const upload of expired) await removeUpload(service, upload)
  }
}
