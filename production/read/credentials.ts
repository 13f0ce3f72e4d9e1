import type { Atelier } from './atelier.ts'
import { guardedText } from './cells.ts'

export interface Credential { id: string, username: string }

/** The table's computed password column fetches the real secret, so the columns are named. */
const CREDENTIALS = 'SELECT \'~\' || %EXACT(SystemName) AS CredentialId, \'~\' || Username AS AccountName FROM Ens_Config.Credentials ORDER BY SystemName'

export async function readCredentials (atelier: Atelier): Promise<Credential[]> {
  return (await atelier.query(CREDENTIALS)).map(row => ({ id: guardedText(row.CredentialId), username: guardedText(row.AccountName) }))
}
