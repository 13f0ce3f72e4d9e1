import { lstat, opendir } from 'node:fs/promises'
import { join } from 'node:path'
import type { ProbeSettings } from '../settings.ts'
import { ABSENT, type Probe, together, unknown } from './status.ts'

const FILES_MAX = 1_000_000

const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')

/** The id is only ever compared with the names that the folder lists, so it cannot lead out of the folder. */
export function fileProbe ({ directory, name, consumed = true }: Extract<ProbeSettings, { kind: 'file' }>): Probe {
  return {
    async ask (id, signal) {
      if (/[/\\:*?"<>|\p{Cc}]/u.test(id)) return unknown('The id holds a character that a file name cannot, so its file would be named otherwise.')
      // Beside a `*`, order 12 must not be found in the file of order 123.
      const whole = (before: string, after: string) =>
        `${before.endsWith('*') ? '(?<![\\p{L}\\p{N}])' : ''}${literal(id)}${after.startsWith('*') ? '(?![\\p{L}\\p{N}])' : ''}`
      const pattern = new RegExp(`^${name.split('{id}').map((part, index, parts) =>
        (index === 0 ? '' : whole(parts[index - 1] ?? '', part)) + part.split('*').map(literal).join('.*')).join('')}$`, 'su')
      const names: string[] = []
      let listed = 0
      for await (const entry of await opendir(directory, { bufferSize: 1024 })) {
        signal?.throwIfAborted()
        if (++listed > FILES_MAX) return unknown(`The folder holds more than ${FILES_MAX} files.`)
        if (entry.isFile() && pattern.test(entry.name)) names.push(entry.name)
      }
      if (names.length === 0 && consumed) return unknown('No such file is there now, and the receiver may have taken it.')
      if (names.length === 0) return listed === 0 ? unknown('The folder is empty, as a share that is not mounted would be.') : ABSENT
      const files = await Promise.all(names.sort().map(each => lstat(join(directory, each))))
      return together(files.map(({ size, mtime }) => size === 0
        ? { status: 'rejected', copies: null, time: mtime.toISOString(), text: 'The file is empty.' }
        : { status: 'held', copies: null, time: mtime.toISOString(), text: '' }))
    }
  }
}
