import assert from 'node:assert'
import type { Ledger } from '../../ledger/ledger.ts'
import type { Catalog } from '../catalog.ts'
import type { Shield } from '../shield.ts'
import type { ChatTool } from './tool.ts'

/** A site's module or an MCP server, while it runs. */
export interface ToolSource {
  /** Throws `Refusal` when it has no such tool, or the tool may not be used. */
  tool (name: string): Omit<ChatTool, 'id'>
  close (): Promise<void>
}

export interface Surroundings { ledger: Ledger, chatId: string, catalog: Catalog, shield: Shield, signal: AbortSignal, timeoutMs: number }

/** Starting may load an interpreter from a cold disk, so a short limit on calls does not apply to it. */
export const START_MS_MIN = 30_000

/** The modules and servers of one turn. Each starts when an agent first needs it, and none outlives the turn. */
export class Outside implements AsyncDisposable {
  readonly #surroundings: Surroundings
  readonly #open = new Map<string, Promise<ToolSource>>()

  constructor (surroundings: Surroundings) {
    this.#surroundings = surroundings
  }

  async tools (ids: string[]): Promise<ChatTool[]> {
    return await Promise.all(ids.map(async id => {
      const [source = '', name = ''] = id.split(/\/(.*)/)
      let opened = this.#open.get(source)
      if (!opened) this.#open.set(source, opened = this.#start(source))
      return { ...(await opened).tool(name), id }
    }))
  }

  async close (): Promise<void> {
    const sources = [...this.#open.values()]
    this.#open.clear()
    await Promise.allSettled(sources.map(async source => await (await source).close()))
  }

  async [Symbol.asyncDispose] (): Promise<void> {
    await this.close()
  }

  async #start (name: string): Promise<ToolSource> {
    const source = this.#surroundings.catalog.sources.get(name)
    assert(source, 'The catalog admits no agent with an unknown source')
    if ('file' in source) return await (await import('./module.ts')).openModule(name, source.file, this.#surroundings)
    return await (await import('./mcp.ts')).openServer(name, source, this.#surroundings)
  }
}
