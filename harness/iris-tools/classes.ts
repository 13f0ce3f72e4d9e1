import { z } from 'zod'
import { outlineClasses } from '../../production/model/definitions/class-outline.ts'
import { parseDefinitions } from '../../production/model/definitions/parse.ts'
import { partsOfRule } from '../../production/model/definitions/rule.ts'
import { attribute, childrenOf, commaList, readXml, wholeFile } from '../../production/model/definitions/xml.ts'
import { InputError } from '../../production/model/input-error.ts'
import type { Atelier } from '../../production/read/atelier.ts'
import { count, text } from '../../production/read/cells.ts'
import type { Row, Statement } from '../../production/read/database.ts'
import { Refusal } from '../refusal.ts'
import { classText, firstOf } from './documents.ts'
import { ROWS_MAX, selectColumns, selectImplementations, selectParents, selectRowCount, selectTableClass } from './statements.ts'
import { className, defineTool, limitOf, on, onServer } from './tool.ts'

const method = z.string().regex(/^%?[\p{L}\p{N}]{1,180}$/u, 'expected a method\'s name')
export const tableName = z.string().regex(/^(%?\p{L}[\p{L}\p{N}_]{0,127}\.)?\p{L}[\p{L}\p{N}_]{0,127}$/u, 'expected a table such as Ens_Util.Log')

export const introspect = defineTool({
  name: 'docs_introspect',
  description: 'A class\'s superclasses and its own methods, properties, parameters and XData blocks, with their comments.',
  effect: 'reads',
  input: onServer({ class_name: className }),
  needs: input => on(input, 'docs'),
  async run ({ class_name: name }, context) {
    const [outline] = outlineClasses(await classText(context, name))
    if (!outline) throw new InputError(`The source of ${name} is not on the server.`)
    return { ...outline, members: outline.members.map(({ body: _, ...member }) => member) }
  }
})

export const messageMap = defineTool({
  name: 'extract_message_map_routing',
  description: 'Where a class sends things: the methods of its MessageMap, the calls of its BPL, or the targets of its rule. Calls in code are not seen.',
  effect: 'reads',
  input: onServer({ class_name: className }),
  needs: input => on(input, 'docs'),
  async run ({ class_name: name }, context) {
    const source = await classText(context, name)
    const [outline] = outlineClasses(source)
    const block = outline?.members.find(member => member.kind === 'xdata' && member.name === 'MessageMap')
    const items = block ? childrenOf(readXml(wholeFile(block.body.trim(), `the MessageMap of ${name}`)), 'MapItem') : []
    const { processes, rules } = parseDefinitions(source, `${name}.cls`)
    return {
      className: name,
      extends: outline?.extends ?? [],
      hasMessageMap: block !== undefined,
      routes: items.map(item => ({ messageType: attribute(item, 'MessageType'), method: childrenOf(item, 'Method')[0]?.text.trim() ?? '' })),
      calls: processes.flatMap(process => process.calls),
      sends: rules.flatMap(rule => partsOfRule(rule, true))
        .flatMap(part => 'targets' in part ? [{ targets: part.targets, transforms: part.transforms }] : [])
    }
  }
})

export const dynamicDispatch = defineTool({
  name: 'resolve_dynamic_dispatch',
  description: 'The classes that define a method of this name: the candidates for a call whose class is known only at run time.',
  effect: 'reads',
  input: onServer({ method_name: method, package_prefix: className.optional(), limit: limitOf(50) }),
  needs: input => on(input, 'search'),
  async run ({ method_name: name, package_prefix: prefix = '', limit }, context) {
    const found = await implementations(await context.atelier(), name, prefix)
    // In a LIKE pattern the % of a system package fits anything.
    return firstOf(found.filter(each => each.className.toLowerCase().startsWith(prefix.toLowerCase())), limit)
  }
})

export const subclassImplementations = defineTool({
  name: 'find_subclass_implementations',
  description: 'The subclasses of these classes, at any depth, that define a method themselves.',
  effect: 'reads',
  input: onServer({ method_name: method, base_classes: z.array(className).min(1).max(20), limit: limitOf(100) }),
  needs: input => on(input, 'search'),
  async run ({ method_name: name, base_classes: bases, limit }, context) {
    const atelier = await context.atelier()
    const wanted = new Set(bases.map(fullName))
    const known = new Map<string, boolean>()
    async function descends (child: string): Promise<boolean> {
      if (known.has(child)) return known.get(child)!
      known.set(child, false)
      const [row] = await ask(atelier, selectParents(child))
      for (const written of commaList(text(row?.Super))) {
        const parent = /^%|\./.test(written) ? fullName(written) : child.replace(/[^.]+$/, written)
        if (wanted.has(parent) || await descends(parent)) known.set(child, true)
      }
      return known.get(child)!
    }
    const found = []
    for (const each of await implementations(atelier, name, '')) if (await descends(each.className)) found.push(each)
    return firstOf(found, limit)
  }
})

export const tableInfo = defineTool({
  name: 'iris_table_info',
  description: 'A table\'s columns and class. Counting its rows is slow on a large table.',
  effect: 'reads',
  input: onServer({ table: tableName, include_row_count: z.boolean().default(false) }),
  needs: input => on(input, 'docs'),
  async run ({ table: given, include_row_count: counting }, context) {
    const atelier = await context.atelier()
    const [table = '', schema = 'SQLUser'] = given.split('.').reverse()
    const columns = await ask(atelier, selectColumns(schema, table))
    if (columns.length === 0) throw new Refusal('not_found', `There is no table ${schema}.${table}. Class A.B.C is table A_B.C.`)
    const [owner] = await ask(atelier, selectTableClass(schema, table))
    return {
      table: `${schema}.${table}`,
      className: owner ? text(owner.ClassName) : null,
      columns: columns.map(row => ({ column: text(row.COLUMN_NAME), type: text(row.DATA_TYPE), nullable: text(row.IS_NULLABLE) === 'YES' })),
      rowCount: counting ? count((await ask(atelier, selectRowCount(schema, table)))[0]?.RowTotal) : undefined
    }
  }
})

const ask = (atelier: Atelier, { sql, parameters }: Statement): Promise<Row[]> => atelier.query(sql, parameters)

const fullName = (name: string): string => name.replace(/^%(?=[^.]+$)/, '%Library.')

async function implementations (atelier: Atelier, name: string, prefix: string) {
  const rows = await ask(atelier, selectImplementations(name, prefix))
  if (rows.length > ROWS_MAX) {
    throw new InputError(`More than ${ROWS_MAX} classes define ${name}. Use resolve_dynamic_dispatch with a package_prefix.`)
  }
  return rows.map(row => ({ className: text(row.ClassName), formalSpec: text(row.FormalSpec), returnType: text(row.ReturnType) }))
}
