import { createPrivateKey, createPublicKey, hash, sign, verify, type KeyObject } from 'node:crypto'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { canonicalize } from 'json-canonicalize'
import { z } from 'zod'
import { homeSecret } from './home-secret.ts'

/** Each has a key of its own, so one kind of signature can never stand for the other. */
export type Purpose = 'proof' | 'audit'

export interface Signed { publicKey: string, signature: string }

export const signedFields = { publicKey: z.base64url().length(43), signature: z.base64url().length(86) }

/** What PKCS #8 puts before the 32 bytes of an Ed25519 key (RFC 8410). */
const PKCS8_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex')

/** The signature is Ed25519 over the RFC 8785 form of everything else, the public key included. */
export function signed<T extends object> (home: string, purpose: Purpose, content: T): T & Signed {
  const key = privateKeyOf(home, purpose)
  const covered = { ...content, publicKey: publicKeyOf(key) }
  return { ...covered, signature: sign(null, Buffer.from(canonicalize(covered)), key).toString('base64url') }
}

export function signatureHolds ({ signature, ...covered }: Signed): boolean {
  const key = createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x: covered.publicKey } })
  return verify(null, Buffer.from(canonicalize(covered)), key, Buffer.from(signature, 'base64url'))
}

export const fingerprintOf = (publicKey: string): string => hash('sha256', Buffer.from(publicKey, 'base64url')).slice(0, 32)

/** Null when this home has signed nothing of the kind. It creates nothing. */
export function ownFingerprint (home: string, purpose: Purpose): string | null {
  return existsSync(join(home, 'secrets', `${purpose}-signing.json`)) ? fingerprintOf(publicKeyOf(privateKeyOf(home, purpose))) : null
}

const privateKeyOf = (home: string, purpose: Purpose): KeyObject =>
  createPrivateKey({ key: Buffer.concat([PKCS8_PREFIX, homeSecret(home, `${purpose}-signing`)]), format: 'der', type: 'pkcs8' })

const publicKeyOf = (privateKey: KeyObject): string =>
  createPublicKey(privateKey).export({ format: 'der', type: 'spki' }).subarray(-32).toString('base64url')
