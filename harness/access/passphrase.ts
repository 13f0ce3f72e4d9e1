import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto'
import { InputError } from '../../production/model/input-error.ts'

const CHARACTERS_MIN = 12

interface Stored { N: number, r: number, p: number, salt: string, hash: string }

/** 32 MB a try. The cost is stored with each hash, so it can be raised. */
const COST = { N: 2 ** 15, r: 8, p: 3 }

export async function hashPassphrase (passphrase: string): Promise<string> {
  if ([...passphrase].length < CHARACTERS_MIN) throw new InputError(`A passphrase needs at least ${CHARACTERS_MIN} characters.`)
  const recipe = { ...COST, salt: randomBytes(16).toString('base64') }
  return JSON.stringify({ ...recipe, hash: (await derive(passphrase, recipe)).toString('base64') })
}

/** With no hash it does the same work, so that the time taken does not tell which names exist. */
export async function passphraseMatches (passphrase: string, passphraseHash: string | null): Promise<boolean> {
  const stored: Stored = passphraseHash === null ? { ...COST, salt: '', hash: '' } : JSON.parse(passphraseHash)
  const derived = await derive(passphrase, stored)
  return passphraseHash !== null && timingSafeEqual(derived, Buffer.from(stored.hash, 'base64'))
}

function derive (passphrase: string, { N, r, p, salt }: Omit<Stored, 'hash'>): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    scrypt(passphrase.normalize('NFKC'), salt, 32, { N, r, p, maxmem: 256 * N * r }, (error, key) => error ? reject(error) : resolve(key))
  })
}
