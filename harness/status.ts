import { z } from 'zod'
import { recordingNamed } from './agent/recording.ts'
import { defineOperation } from './operation.ts'

const showStatus = defineOperation({
  name: 'status.show',
  summary: 'Who is signed in, which productions are connected, and which investigator answers',
  role: 'viewer',
  effect: 'read',
  plain: true,
  input: z.strictObject({}),
  output: z.object({
    caller: z.object({ name: z.string(), role: z.enum(['viewer', 'approver']) }),
    connections: z.array(z.object({ name: z.string(), url: z.string(), namespace: z.string() })),
    investigator: z.enum(['agent', 'checks']),
    model: z.string().nullable(),
    recording: z.object({ model: z.string(), recordedAt: z.string() }).nullable().describe('Set when a recording answers in place of a model'),
    demo: z.boolean(),
    examples: z.array(z.object({ title: z.string(), id: z.string(), connection: z.string() }))
  }),
  run: (_input, { service, caller }) => ({
    caller: { name: caller.name, role: caller.role },
    connections: Object.entries(service.config.connections)
      .map(([name, { server }]) => ({ name, url: server.url, namespace: server.namespace })),
    investigator: service.modelName === null ? 'checks' as const : 'agent' as const,
    model: service.modelName,
    recording: recordingNamed(service.modelName),
    demo: service.demo !== null,
    examples: service.demo?.examples ?? []
  })
})

export const statusOperations = [showStatus] as const
