import { readFileSync } from 'node:fs'
import { InputError } from '../model/input-error.ts'
import type { Secret } from './settings.ts'

/** Read at each use, so that a rotated password needs no restart. */
export function secretOf ({ password, passwordEnv, passwordFile }: Secret): string | undefined {
  if (passwordFile !== undefined) return namedFile(passwordFile, 'passwordFile').replace(/\r?\n$/, '')
  if (passwordEnv === undefined) return password
  const value = process.env[passwordEnv]
  if (!value) throw new InputError(`The environment variable ${passwordEnv}, which should hold the password, is not set.`)
  return value
}

export const basic = (username: string, password: string): string => `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`

export const authorityOf = (caFile: string | undefined): { ca?: string } => caFile === undefined ? {} : { ca: namedFile(caFile, 'caFile') }

function namedFile (file: string, setting: string): string {
  try {
    return new TextDecoder().decode(readFileSync(file))
  } catch (cause) {
    throw new InputError(`Cannot read ${file}, which ${setting} names (${(cause as NodeJS.ErrnoException).code}).`, { cause })
  }
}
