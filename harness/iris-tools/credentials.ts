import { z } from 'zod'
import { InputError } from '../../production/model/input-error.ts'
import { readCredentials } from '../../production/read/credentials.ts'
import { planFor } from './planning.ts'
import { defineTool, name, note, on, onServer, required } from './tool.ts'

export const credentialList = defineTool({
  name: 'iris_credential_list',
  description: 'The ids and user names of the production\'s credentials. A password is never read.',
  effect: 'reads',
  input: onServer({}),
  needs: input => on(input, 'productions'),
  run: async (_, { atelier }) => ({ credentials: await readCredentials(await atelier()) })
})

export const credentialManage = defineTool({
  name: 'iris_credential_manage',
  description: 'Plan to create, update or delete a credential. Never ask for or send a password: the person types it when they apply the plan.',
  effect: 'records',
  input: onServer({
    action: z.enum(['create', 'update', 'delete']),
    id: name,
    username: name.optional().describe('Left out of an update, it stays'),
    password: z.never('a password never passes through an assistant. Leave it out, and tell the person that this one is now exposed').optional(),
    note: note.optional().describe('Why. A plan needs it')
  }),
  needs: input => on(input, 'plan', { writes: true }),
  async run ({ action, id, username }, context) {
    if (action === 'delete') return await planFor(context, { kind: 'delete-credential', id })
    const present = (await readCredentials(await context.atelier())).find(each => each.id === id)
    if (action === 'create' && present) throw new InputError(`The credential ${id} exists. Update it.`)
    if (action === 'update' && !present) throw new InputError(`There is no credential ${id}. Create it.`)
    return await planFor(context, { kind: 'set-credential', id, username: required(username ?? present?.username, 'username') })
  }
})
