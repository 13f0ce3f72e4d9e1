import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto'
import { Secret, TOTP } from 'otpauth'
import { homeSecret } from './home-secret.ts'

const STEP_MS = 30_000

export const stepAt = (timeMs: number): number => Math.floor(timeMs / STEP_MS)

/** `uri` is for the operator's app, and is shown once. */
export function newAuthenticator (home: string, name: string): { uri: string, encryptedSeed: string } {
  const secret = new Secret({ size: 20 })
  const nonce = randomBytes(12)
  const cipher = createCipheriv('aes-256-gcm', homeSecret(home, 'authenticator'), nonce).setAAD(Buffer.from(name))
  const encrypted = Buffer.concat([cipher.update(secret.bytes), cipher.final()])
  return {
    uri: new TOTP({ issuer: 'isaiah', label: name, secret }).toString(),
    encryptedSeed: Buffer.concat([nonce, cipher.getAuthTag(), encrypted]).toString('base64')
  }
}

/** The time step that a code belongs to, allowing one step of drift either way; null when it is wrong. */
export function stepOfCode (home: string, name: string, encryptedSeed: string, code: string, nowMs: number): number | null {
  const stored = Buffer.from(encryptedSeed, 'base64')
  const decipher = createDecipheriv('aes-256-gcm', homeSecret(home, 'authenticator'), stored.subarray(0, 12))
    .setAAD(Buffer.from(name)).setAuthTag(stored.subarray(12, 28))
  const seed = Buffer.concat([decipher.update(stored.subarray(28)), decipher.final()])
  const drift = TOTP.validate({ token: code, secret: Secret.fromHex(seed.toString('hex')), timestamp: nowMs, window: 1 })
  return drift === null ? null : stepAt(nowMs) + drift
}
