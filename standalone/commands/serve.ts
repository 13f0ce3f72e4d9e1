import { once } from 'node:events'
import type { AddressInfo } from 'node:net'
import type { Command } from 'commander'
import { signInToken } from '../../harness/access/sign-in.ts'
import { startBackground } from '../../harness/background.ts'
import { withService, type ServiceFlags, type Shell } from '../command.ts'
import { addModelOptions, addServerOptions, wholeNumber } from '../options.ts'
import { print } from '../output.ts'

export interface ServeFlags extends ServiceFlags { port?: number, host?: string, trustedProxy?: string }

export default function (command: Command): void {
  addServerOptions(addServeOptions(command))
    .option('--demo', 'use the sandbox, a stand-in for IRIS')
    .action((flags: ServeFlags) => withService(flags, shell => serve(shell, flags)))
}

export function addServeOptions (command: Command): Command {
  return addModelOptions(command)
    .option('--port <number>', 'the port (default: 18757; 0 takes a free one)', wholeNumber)
    .option('--host <address>', 'the address to listen on (default: 127.0.0.1)')
    .option('--trusted-proxy <address>', 'a proxy that ends TLS in front of the service')
}

/** Serves until interrupted. `ready` is given the link that signs in. */
export async function serve ({ service, signal }: Shell, flags: ServeFlags, ready?: (link: string) => Promise<void>): Promise<void> {
  const { http } = service.config
  Object.assign(http, {
    host: flags.host ?? http.host, port: flags.port ?? http.port, trustedProxy: flags.trustedProxy ?? http.trustedProxy
  })
  const { buildApp } = await import('../../harness/edges/http/app.ts')
  await using app = await buildApp(service)
  await app.listen({ host: http.host, port: http.port }).catch((cause: NodeJS.ErrnoException) => {
    throw cause.code === 'EADDRINUSE' ? new Error(`Port ${http.port} is in use. Stop what holds it, or pass --port.`, { cause }) : cause
  })
  startBackground(service)

  const host = http.names[0] ?? (['0.0.0.0', '::'].includes(http.host) ? '127.0.0.1' : http.host.replace(/^(.*:.*)$/, '[$1]'))
  const url = `${http.tls ? 'https' : 'http'}://${host}:${(app.server.address() as AddressInfo).port}`
  const token = signInToken(service.home)
  // After the #, so that the token is never sent in an address.
  const link = `${url}/#token=${token}`
  print(flags, { url, token, investigator: service.modelName ? 'agent' : 'checks', model: service.modelName }, () => [
    `The console is at ${link}`,
    ...service.demo ? ['It shows the sandbox, a stand-in for IRIS.'] : [],
    service.modelName
      ? `The agent investigates, with the model ${service.modelName}.`
      : 'No model is configured, so the checks investigator answers. Set ISAIAH_MODEL to use the agent.',
    'Press Ctrl+C to stop.'
  ])
  await ready?.(link)
  if (!signal.aborted) await once(signal, 'abort')
}
