import { realpathSync } from 'node:fs'
import { isAbsolute, relative, resolve, sep } from 'node:path'
import { z } from 'zod'
import { MEMBER_KINDS, outlineClasses } from '../../production/model/definitions/class-outline.ts'
import { parseDefinitions } from '../../production/model/definitions/parse.ts'
import type { ProductionDefinition, Setting } from '../../production/model/definitions/types.ts'
import { InputError } from '../../production/model/input-error.ts'
import { distinct } from '../../production/model/plain.ts'
import { filesUnder, isFolder, readTextFile } from '../knowledge/files.ts'
import { Refusal } from '../refusal.ts'
import { classText, firstOf, glob, matcher } from './documents.ts'
import { settingsFor } from './gate.ts'
import { className, defineTool, limitOf, on, onServer, type ToolContext } from './tool.ts'

const CLASS_BYTES_MAX = 8_000_000

export const localSymbols = defineTool({
  name: 'iris_symbols_local',
  description: 'Find classes and their members in the .cls files of the checkout, without a server.',
  effect: 'reads',
  input: onServer({
    query: glob,
    workspace_path: z.string().max(1000).optional().describe('A folder inside the checkout'),
    kinds: z.array(z.enum(['class', ...MEMBER_KINDS])).optional(),
    limit: limitOf(50)
  }),
  needs: input => on(input, 'search'),
  run ({ query, workspace_path: path, kinds, limit }, context) {
    const { files, problems } = readCheckout(context, path)
    const fits = matcher(/[*?]/.test(query) ? query : `*${query}*`)
    const found = files.flatMap(({ file, source }) => outlineClasses(source).flatMap(({ name: owner, line, members }) => [
      { symbol: owner, kind: 'class' as const, file, line },
      ...members.map(({ name, kind, line, signature }) => ({ symbol: `${owner}.${name}`, kind, file, line, signature }))
    ]))
    return { ...firstOf(found.filter(({ symbol, kind }) => (kinds?.includes(kind) ?? true) && fits(symbol)), limit), problems }
  }
})

export const productionDiff = defineTool({
  name: 'iris_production_diff',
  description: 'How the production class on the server differs from the one in the checkout, by item and setting. before is the checkout.',
  effect: 'reads',
  input: onServer({ production: className.optional() }),
  needs: input => on(input, 'productions'),
  async run (input, context) {
    const { files, problems } = readCheckout(context)
    const production = input.production ?? (await (await context.source()).origin()).production
    const [saved, twin] = files.filter(({ source }) => outlineClasses(source).some(({ name }) => name === production))
    if (!saved) throw new Refusal('NO_SCM', `No .cls file of the checkout holds ${production}. ${problems.join(' ')}`.trim())
    if (twin) {
      throw new InputError(`Both ${saved.file} and ${twin.file} hold ${production}. Set tools.sourceDirectory to the folder of one.`)
    }
    const [before, after] = [saved.source, await classText(context, production)].map(source => {
      const found = parseDefinitions(source, `${production}.cls`).productions.find(({ name }) => name === production)
      if (!found) throw new InputError(`${production} is no production.`)
      return partsOf(found)
    })
    return { production, file: saved.file, changes: changesBetween(before!, after!) }
  }
})

interface Checkout { files: Array<{ file: string, source: string }>, problems: string[] }

type Parts = Map<string, Map<string, string>>

/** The connection's own folder, or else the one that a local assistant works in. No path leads out of it. */
function readCheckout ({ service, connection, visit }: ToolContext, path = '.'): Checkout {
  const { sourceDirectory } = settingsFor(service, connection)
  const root = sourceDirectory === undefined ? visit.workspace : resolve(service.home, sourceDirectory)
  if (root === undefined) throw new Refusal('NO_SCM', 'Set tools.sourceDirectory of the connection to a checkout of its classes.')
  const folder = resolve(root, path)
  const leadsOut = (from: string, to: string): boolean => relative(from, to).split(sep)[0] === '..' || isAbsolute(relative(from, to))
  if (leadsOut(root, folder) || !isFolder(folder) || leadsOut(realpathSync(root), realpathSync(folder))) {
    throw new InputError('workspace_path must be a folder inside the checkout.')
  }
  const problems: string[] = []
  const files = filesUnder(folder).filter(file => /\.cls$/i.test(file)).flatMap(file => {
    try {
      return [{ file: relative(root, file), source: readTextFile(file, CLASS_BYTES_MAX) }]
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      problems.push(error.message)
      return []
    }
  })
  return { files, problems }
}

/** The production's own settings stand under its name. Of items that share a name, the later ones are numbered. */
function partsOf ({ name, settings, items }: ProductionDefinition): Parts {
  const pairs = (own: Setting[]) => own.map(({ target, name, value }) => [target === 'Adapter' ? `Adapter.${name}` : name, value] as const)
  const named = [...Map.groupBy(items, item => item.name).values()].flatMap(twins => twins.map((item, index) => {
    const { className: ClassName, enabled: Enabled, poolSize: PoolSize, category: Category, schedule: Schedule } = item
    const attributes = Object.entries({ ClassName, Enabled, PoolSize, Category, Schedule })
      .map(([key, value]) => [key, String(value)] as const)
    return [index === 0 ? item.name : `${item.name} (${index + 1})`, new Map([...attributes, ...pairs(item.settings)])] as const
  }))
  return new Map([[name, new Map(pairs(settings))], ...named])
}

function changesBetween (before: Parts, after: Parts): object[] {
  return distinct([...before.keys(), ...after.keys()]).flatMap(item => {
    const [was, is] = [before.get(item), after.get(item)]
    const settings = distinct([...was?.keys() ?? [], ...is?.keys() ?? []])
      .map(setting => ({ setting, before: was?.get(setting) ?? null, after: is?.get(setting) ?? null }))
      .filter(each => each.before !== each.after)
    return settings.length === 0 ? [] : [{ item, status: !was ? 'added' : !is ? 'removed' : 'modified', settings }]
  })
}
