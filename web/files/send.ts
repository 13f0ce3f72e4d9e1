import { call, type Input } from '../shell/api.ts'

export interface Brought { path: string, file: File }

type Piece = Input<'uploads.add'>['pieces'][number]

/** Well under the service's limit for one request, even as base64. */
const REQUEST_BYTES = 6_000_000
const REQUEST_PIECES = 200
/** What an operating system or a version control system leaves in a folder. */
const CLUTTER = /(^|\/)(\.|__MACOSX\/|Thumbs\.db$|desktop\.ini$)/

/** Sends files a piece at a time, so their size never matters to memory. Gives the upload's id; one that fails is removed. */
export async function send (kind: Input<'uploads.begin'>['kind'], all: Brought[], onProgress: (fraction: number) => void): Promise<string> {
  const files = all.filter(({ path }) => !CLUTTER.test(path))
  const bytes = files.reduce((sum, { file }) => sum + file.size, 0)
  const { uploadId } = await call('uploads.begin', { kind, files: files.length, bytes })
  let pieces: Piece[] = []
  let [heldBytes, sentBytes] = [0, 0]
  const flush = async (): Promise<void> => {
    await call('uploads.add', { uploadId, pieces })
    onProgress((sentBytes += heldBytes) / (bytes || 1))
    pieces = []
    heldBytes = 0
  }
  try {
    for (const { path, file } of files) {
      for (let offset = 0; offset === 0 || offset < file.size; offset += REQUEST_BYTES) {
        const slice = file.slice(offset, offset + REQUEST_BYTES)
        pieces.push({ path: path.replace(/[\\:*?"<>|]/g, '_'), offset, base64: await base64Of(slice, path) })
        heldBytes += slice.size
        if (heldBytes >= REQUEST_BYTES || pieces.length >= REQUEST_PIECES) await flush()
      }
    }
    await flush()
  } catch (error) {
    await Promise.allSettled([call('uploads.remove', { uploadId })])
    throw error
  }
  return uploadId
}

function base64Of (blob: Blob, path: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new window.FileReader()
    reader.onload = () => resolve(String(reader.result).split(',')[1] ?? '')
    reader.onerror = () => reject(new Error(`${path} could not be read. It may have been changed or moved.`))
    reader.readAsDataURL(blob)
  })
}

export const chosen = (files: FileList | null): Brought[] =>
  [...files ?? []].map(file => ({ path: file.webkitRelativePath || file.name, file }))

/** Call it while the drop is being handled: afterwards the browser empties the transfer. */
export async function dropped ({ items }: DataTransfer): Promise<Brought[]> {
  const found = [...items].map(item => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }))
  return (await Promise.all(found.map(({ entry, file }) => entry ? filesUnder(entry) : file ? [{ path: file.name, file }] : []))).flat()
}

async function filesUnder (entry: FileSystemEntry): Promise<Brought[]> {
  if (entry.name.startsWith('.')) return []
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject))
    return [{ path: entry.fullPath.slice(1), file }]
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader()
  const children: FileSystemEntry[] = []
  // A folder is listed in batches, until one is empty.
  for (let listed = -1; listed < children.length;) {
    listed = children.length
    children.push(...await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject)))
  }
  return (await Promise.all(children.map(filesUnder))).flat()
}
