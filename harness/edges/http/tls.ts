import { readFileSync } from 'node:fs'
import { createSecureContext } from 'node:tls'
import { InputError } from '../../../production/model/input-error.ts'
import { messageOf } from '../../refusal.ts'
import type { HttpSettings } from './settings.ts'

export const isLoopback = (host: string): boolean => /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/.test(host)

/** Refuses to put patient data and keys on a network in the clear. */
export function tlsOptions ({ host, tls, trustedProxy }: HttpSettings): object {
  if (tls) return { https: identityOf(tls) }
  if (isLoopback(host) || trustedProxy) return {}
  throw new InputError(`Serving on ${host} needs http.tls, or http.trustedProxy for a proxy that ends TLS. See docs/service.md.`)
}

function identityOf ({ certificateFile, keyFile }: NonNullable<HttpSettings['tls']>): { cert: Buffer, key: Buffer } {
  try {
    const identity = { cert: readFileSync(certificateFile), key: readFileSync(keyFile) }
    createSecureContext(identity)
    return identity
  } catch (cause) {
    throw new InputError(`http.tls needs a PEM certificate and its unencrypted PEM key: ${messageOf(cause)}.`, { cause })
  }
}
