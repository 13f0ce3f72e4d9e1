import { attachDemo } from '../../fixtures/demo/process.ts'
import { invoke } from '../../harness/operation.ts'
import { openService } from '../../harness/service.ts'
import { temporaryHome } from './home.ts'

export const approver = { name: 'approver', role: 'approver', via: 'command' } as const
export const viewer = { name: 'viewer', role: 'viewer', via: 'console' } as const

/** A service in a new home, closed when the test ends. With `demo: true` it has a sandbox of its own. */
export async function testService (t, { config = undefined, demo = false as unknown, ...options } = {}) {
  const home = temporaryHome(config)
  const attached = demo === true ? await attachDemo(home) : undefined
  const service = openService({ home, model: false, logLevel: 'silent', demo: attached ?? (demo || undefined), ...options })
  t.teardown(async () => {
    await service.close()
    await attached?.stop()
  })
  const call = (operation, input, caller = approver, invokeOptions = { reveal: true }) =>
    invoke(service, caller, operation, input, invokeOptions)
  return { service, home, call }
}
