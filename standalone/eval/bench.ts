import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { generateCase } from '../../fixtures/generator/generate.ts'
import type { Case } from '../../fixtures/generator/types.ts'
import { connectionSettings } from '../../harness/config.ts'
import { Productions, type Production } from '../../harness/productions.ts'
import { openService, type Service } from '../../harness/service.ts'

/** A generated case, reached through the same connector as a real server. */
export interface OpenCase extends Case { service: Service, production: Production }

/** A service in a home of its own, so that no evaluated run reaches the user's ledger or teaches it anything. */
export function openBench (): Service & AsyncDisposable {
  const home = mkdtempSync(join(tmpdir(), 'isaiah-eval-'))
  const service = openService({ home, model: false })
  return {
    ...service,
    async [Symbol.asyncDispose] () {
      await service.close()
      rmSync(home, { recursive: true, force: true })
    }
  }
}

export async function openCase (service: Service, seed: number): Promise<OpenCase> {
  await using opened = new AsyncDisposableStack()
  const generated = opened.use(await generateCase(seed))
  const name = `case-${seed}`
  const config = { ...service.config, connections: { [name]: connectionSettings.parse(generated.connection) } }
  const productions = new Productions({ home: service.home, config, ledger: service.ledger })
  opened.defer(() => productions.close())
  const production = { ...await productions.open(name), pause: generated.sandbox.advance }
  const kept = opened.move()
  return { ...generated, service, production, [Symbol.asyncDispose]: () => kept.disposeAsync() }
}
