import { InputError } from '../../production/model/input-error.ts'
import { isMasked } from '../../production/model/sensitive.ts'
import { effectiveSetting } from '../../production/model/settings.ts'
import { readCredentials } from '../../production/read/credentials.ts'
import type { Production } from '../productions.ts'
import { Refusal } from '../refusal.ts'
import type { CredentialChange } from './change.ts'
import type { Plan, Step } from './plan.ts'
import { openSession } from './server.ts'

/** The plan holds no password. Whoever applies it types one. */
export async function credentialStep (production: Production, change: CredentialChange): Promise<Step> {
  const { id } = change
  const username = change.kind === 'set-credential' ? change.username : null
  if (isMasked(id + (username ?? ''))) throw new InputError('The change holds a masked value. Use the value itself.')
  const [was, definitions] = await Promise.all([usernameOf(production, id), production.verifierSource.definitions([])])
  const users = definitions.productions.flatMap(({ items }) => items.map(item => item.name))
    .filter(item => effectiveSetting(definitions, item, 'Credentials')?.value.toUpperCase() === id.toUpperCase())
  if (username === null && was === null) throw new Refusal('no_change', `There is no credential ${id}.`)
  if (username === null && users.length > 0) {
    throw new Refusal('not_possible', `${id} is used by ${users.join(', ')}. Change their Credentials setting first.`)
  }
  const verb = username === null ? 'Delete' : was === null ? 'Create' : 'Replace'
  return {
    title: `${verb} the credential ${id}${users.length > 0 ? `, which is used by ${users.join(', ')}` : ''}`,
    differences: [{ kind: 'state', name: id, setting: 'Username', before: was, after: username }],
    checks: [],
    write: { kind: 'credential', action: username === null ? 'delete' : 'set', id, was, username }
  }
}

/** Null when there is no such credential. An id that differs from another only in case is refused. */
export async function usernameOf ({ name, connection }: Production, id: string): Promise<string | null> {
  if (!connection) throw new InputError(`${name} is a folder of exports, which holds no credentials.`)
  await using session = await openSession(connection, 'reader')
  const alike = (await readCredentials(session.atelier)).filter(each => each.id.toUpperCase() === id.toUpperCase())
  const found = alike.find(each => each.id === id)
  if (!found && alike[0]) throw new InputError(`The credential is spelt ${alike[0].id}.`)
  return found?.username ?? null
}

export const needsPassword = ({ change }: Plan): boolean => change.kind === 'set-credential'
