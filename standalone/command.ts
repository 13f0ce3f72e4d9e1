import { statSync } from 'node:fs'
import { userInfo } from 'node:os'
import { resolve } from 'node:path'
import type { z } from 'zod'
import { defaultHome } from '../harness/config.ts'
import type { ConnectFlags } from '../harness/connecting/connections.ts'
import { addFolder } from '../harness/ledger/folders.ts'
import { invoke, type Caller, type InvokeOptions, type Operation } from '../harness/operation.ts'
import { openService, type Service } from '../harness/service.ts'
import { InputError } from '../production/model/input-error.ts'
import { progress, type OutputOptions } from './output.ts'

export interface ServiceFlags extends OutputOptions, ConnectFlags {
  demo?: boolean
  /** Offer the example agents even without `demo`. */
  exampleAgents?: boolean
  from?: string
  timeZone?: string
  dateOrder?: 'day-first' | 'month-first'
  model?: string | false
}

export interface Shell {
  service: Service
  caller: Caller
  /** The connection that `--connection` or `--from` chose. */
  connection: string | undefined
  /** Aborts on the first interrupt. */
  signal: AbortSignal
  /** Invokes as the person at the terminal, who sees patient data unless `reveal` is false. */
  call<Input extends z.ZodType, Output extends z.ZodType> (
    operation: Operation<string, Input, Output>, input: z.input<Input>, options?: InvokeOptions
  ): Promise<z.output<Output>>
}

/** Opens the service, and the sandbox for `--demo`, for the length of one command. */
export async function withService<T> (flags: ServiceFlags, work: (shell: Shell) => Promise<T> | T): Promise<T> {
  await using opened = new AsyncDisposableStack()
  const home = defaultHome()
  const demo = flags.demo ? await (await import('./demo/attach.ts')).attachDemo(home) : undefined
  opened.defer(async () => await demo?.stop())
  const exampleAgents = flags.demo || flags.exampleAgents ? (await import('./demo/agents.ts')).exampleAgents() : undefined
  const service = openService({ home, demo, exampleAgents, model: flags.model, connect: flags })
  opened.defer(() => service.close())
  service.productions.onProgress = progress

  const interrupted = new AbortController()
  const { signal } = interrupted
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => interrupted.abort(new Error('Interrupted.')))
  const caller: Caller = { name: userInfo().username, role: 'approver', via: 'command' }
  return await work({
    service,
    caller,
    signal,
    connection: flags.from === undefined
      ? service.productions.found.chosen ?? flags.connection
      : addFolder(service.ledger, folderAt(flags.from), flags.timeZone, flags.dateOrder),
    call: (operation, input, options) => invoke(service, caller, operation, input, { reveal: true, signal, progress, ...options })
  })
}

function folderAt (path: string): string {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw new InputError(`${path} is not a folder.`)
  return resolve(path)
}
