import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { deployDemo } from '../../fixtures/demo/demo.ts'
import { virtualClock } from '../../fixtures/sandbox/clock.ts'
import { startSandbox } from '../../fixtures/sandbox/sandbox.ts'
import { temporaryHome } from '../support/home.ts'

export { localServer } from './local-server.ts'

// Whoever runs the tests may have a model of their own.
for (const name of ['ISAIAH_MODEL', 'ISAIAH_EMBEDDING_MODEL', 'ISAIAH_RECORD', 'OLLAMA_HOST']) delete process.env[name]
// Each temporary folder waits for the process to end.
process.setMaxListeners(100)

export async function newSandbox (t, startMs = Date.now() - 3_600_000) {
  const sandbox = await startSandbox({ clock: virtualClock(startMs), licenceSlots: 1000 })
  t.teardown(() => sandbox.stop())
  return sandbox
}

/** The demo in this process, under a virtual clock. */
export async function seededDemo (t) {
  const demo = await deployDemo(await newSandbox(t))
  await demo.seed()
  return demo
}

/** A new folder that holds these files. */
export function folderOf (files, folder = temporaryHome()) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), content)
  }
  return folder
}

/** A model without native tools that always takes the first answer allowed, and is charged a token for four characters. */
export const firstChoice = () => ({
  name: 'first-choice',
  tools: false,
  remote: false,
  windowTokens: 100_000,
  digest: null,
  async reply ({ messages, format }) {
    const answer = Object.entries(format.properties).map(([name, schema]) => [name, schema.enum?.[0] ?? schema.const ?? []])
    const promptTokens = Math.ceil(JSON.stringify(messages).length / 4)
    return { text: JSON.stringify(Object.fromEntries(answer)), calls: [], cut: false, promptTokens, completionTokens: 5 }
  }
})
