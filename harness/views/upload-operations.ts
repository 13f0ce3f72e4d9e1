import { z } from 'zod'
import { defineOperation, shaped, type Context } from '../operation.ts'
import { Refusal } from '../refusal.ts'
import { listUploads } from './store.ts'
import { openUpload, type UploadedExports } from './uploaded-exports.ts'
import type { RoutedUpload } from './uploaded-routing.ts'
import { addPieces, beginUpload, isWhole, KEPT_DAYS, loadUpload, removeUpload, UPLOAD_BYTES_MAX, UPLOAD_FILES_MAX, uploadPath } from './uploads.ts'

const uploadId = z.string().regex(/^upload-[0-9a-f]{12}$/, 'There is no such upload')
const name = z.string().min(1).max(220).optional()
const encoding = z.string().max(40).refine(isEncoding, 'That is not a known encoding').optional()
const kind = z.enum(['exports', 'routing'])
const piece = z.strictObject({ path: uploadPath, offset: z.int().min(0), base64: z.string() })
const subject = (input: { uploadId: string }): string => input.uploadId

const begin = defineOperation({
  name: 'uploads.begin',
  summary: 'Begin an upload of a folder of exports, or of a rule and messages',
  role: 'viewer',
  effect: 'write',
  plain: true,
  input: z.strictObject({
    kind,
    files: z.int().min(1, 'There are no files').max(UPLOAD_FILES_MAX, `An upload holds at most ${UPLOAD_FILES_MAX} files`),
    bytes: z.int().min(0).max(UPLOAD_BYTES_MAX, `An upload holds at most ${UPLOAD_BYTES_MAX / 1e9} GB. For more, use --from`)
  }),
  output: z.object({ uploadId }),
  run: (declared, { service, caller }) => ({ uploadId: beginUpload(service, caller.name, declared).uploadId })
})

const add = defineOperation({
  name: 'uploads.add',
  summary: 'Add pieces of files to an upload, each file\'s in order',
  role: 'viewer',
  // The upload is audited once, when it begins.
  effect: 'read',
  plain: true,
  input: z.strictObject({ uploadId, pieces: z.array(piece).max(500) }),
  output: z.object({}),
  subject,
  run ({ uploadId, pieces }, context) {
    requireOwner(context, uploadId)
    addPieces(context.service, uploadId, pieces)
    return {}
  }
})

const list = defineOperation({
  name: 'uploads.list',
  summary: 'Uploads, newest first',
  role: 'viewer',
  effect: 'read',
  plain: true,
  input: z.strictObject({}),
  output: z.object({
    keptDays: z.int(),
    uploads: z.array(z.object({
      uploadId, kind, by: z.string(), at: z.string(), files: z.int(), bytes: z.int(), whole: z.boolean(), production: z.string().nullable()
    }))
  }),
  run: (_input, { service }) => ({
    keptDays: KEPT_DAYS,
    uploads: listUploads(service.ledger).map(upload => {
      const { uploadId, kind, by, at, files, bytes, production } = upload
      return { uploadId, kind, by, at, files, bytes, production, whole: isWhole(upload) }
    })
  })
})

const open = defineOperation({
  name: 'uploads.open',
  summary: 'Read an upload as a folder of exports. Its `connection` can then be investigated',
  role: 'viewer',
  effect: 'read',
  input: z.strictObject({
    uploadId,
    clock: z.strictObject({ timeZone: z.string().max(100).nullable(), dateOrder: z.enum(['day-first', 'month-first']).nullable() }).optional()
  }),
  output: shaped<UploadedExports>('Its `connection`, what it covers and lacks, and its newest `troubles`'),
  subject,
  run: ({ uploadId, clock }, { service }) => openUpload(service, uploadId, clock)
})

const route = defineOperation({
  name: 'uploads.route',
  summary: 'Route an upload\'s messages by its rule',
  role: 'viewer',
  effect: 'read',
  input: z.strictObject({ uploadId, rule: name, router: name, source: name, category: name, class: name, encoding }),
  output: shaped<RoutedUpload>('`outcomes` over all messages, and the first `messages` explained'),
  subject,
  run: async ({ uploadId, ...facts }, { service, signal }) => (await import('./uploaded-routing.ts')).routeUpload(service, uploadId, facts, signal)
})

const remove = defineOperation({
  name: 'uploads.remove',
  summary: 'Remove an upload\'s files. Runs keep the records that they read',
  role: 'viewer',
  effect: 'write',
  plain: true,
  input: z.strictObject({ uploadId }),
  output: z.object({}),
  subject,
  async run ({ uploadId }, context) {
    requireOwner(context, uploadId)
    await removeUpload(context.service, loadUpload(context.service, uploadId))
    return {}
  }
})

export const uploadOperations = [begin, add, list, open, route, remove] as const

function requireOwner ({ service, caller }: Context, uploadId: string): void {
  if (caller.role !== 'approver' && loadUpload(service, uploadId).by !== caller.name) {
    throw new Refusal('forbidden', 'Only the person who brought these files, or an approver, may change them.')
  }
}

function isEncoding (name: string): boolean {
  try {
    return new TextDecoder(name).encoding !== ''
  } catch {
    return false
  }
}
