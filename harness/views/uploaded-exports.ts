import { join } from 'node:path'
import type { Origin, Window } from '../../production/model/evidence.ts'
import type { HeaderStatus } from '../../production/model/records.ts'
import type { Source } from '../../production/read/source.ts'
import { addFolder, folderNamed, type Folder } from '../ledger/folders.ts'
import type { Service } from '../service.ts'
import { saveUpload } from './store.ts'
import { dropCache, withUpload } from './uploads.ts'

export interface Trouble { sessionId: number, time: string, item: string, status: HeaderStatus | 'logged', errorText: string }

export interface UploadedExports extends Pick<Folder, 'timeZone' | 'dateOrder'> {
  connection: string
  origin: Origin
  covered: Window | null
  notes: string[]
  missing: Array<{ table: string, sql: string }>
  /** The newest sessions with a failed message or a logged error: somewhere to start. */
  troubles: Trouble[]
}

const TROUBLES_MAX = 50

/** Makes an upload a connection. Left out, `clock` is what it was the last time. */
export async function openUpload (service: Service, uploadId: string, clock?: Pick<Folder, 'timeZone' | 'dateOrder'>): Promise<UploadedExports> {
  const [{ openExports }, { cachedDatabase }] =
    await Promise.all([import('../../production/read/exports/open.ts'), import('../../production/read/exports/cache.ts')])
  return await withUpload(service, uploadId, async (upload, directory) => {
    const earlier = upload.connection === null ? undefined : folderNamed(service.ledger, upload.connection)
    const { timeZone = null, dateOrder = null } = clock ?? earlier ?? {}
    const options = { cacheDirectory: join(service.home, 'exports'), timeZone: timeZone ?? undefined, dateOrder: dateOrder ?? undefined }
    const { source, notes, missing } = await openExports(directory, options)
    try {
      const [origin, cacheFile] = await Promise.all([source.origin(), cachedDatabase(directory, options)])
      if (cacheFile !== upload.cacheFile) await dropCache(service, upload)
      const connection = addFolder(service.ledger, directory, timeZone, dateOrder)
      saveUpload(service.ledger, { ...upload, connection, production: origin.production, cacheFile })
      const from = (await source.oldest()).headers
      const covered = from === null ? null : { from, to: await source.now() }
      return { connection, origin, timeZone, dateOrder, covered, notes, missing, troubles: await troublesIn(source) }
    } finally {
      await source.close()
    }
  })
}

async function troublesIn (source: Source): Promise<Trouble[]> {
  const page = { limit: TROUBLES_MAX * 10, newestFirst: true }
  const [headers, logs] = await Promise.all([
    source.headers({ ...page, statuses: ['error', 'suspended', 'aborted'] }), source.logs({ ...page, types: ['error'] })
  ])
  const all: Trouble[] = [
    ...headers.rows.map(({ sessionId, created: time, target: item, status, errorText }) => ({ sessionId, time, item, status, errorText })),
    ...logs.rows.flatMap(({ sessionId, time, item, text }) =>
      sessionId === null ? [] : [{ sessionId, time, item, status: 'logged' as const, errorText: text }])
  ]
  return [...Map.groupBy(all, trouble => trouble.sessionId).values()]
    .map(same => ({ ...same[0]!, errorText: same.find(trouble => trouble.errorText !== '')?.errorText ?? '' }))
    .sort((a, b) => b.sessionId - a.sessionId).slice(0, TROUBLES_MAX)
}
