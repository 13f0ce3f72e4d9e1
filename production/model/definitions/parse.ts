import type { XmlElement } from '@rgrove/parse-xml'
import { InputError } from '../input-error.ts'
import { parseProcess } from './process.ts'
import { parseDefaults, parseProduction } from './production.ts'
import { parseRule } from './rule.ts'
import { parseLookups, parseSchema } from './tables.ts'
import { parseTransform } from './transform.ts'
import { type Definitions, noDefinitions } from './types.ts'
import { attribute, childrenOf, readXml, wholeFile, type XmlBlock } from './xml.ts'

const XDATA_NAMES = ['RuleDefinition', 'ProductionDefinition', 'DTL', 'BPL']
const CLASS_LINE = /^\uFEFF?[ \t]*Class[ \t]+([%\p{L}][\p{L}\d._]*)/gimu
const XDATA_START = new RegExp(`^[ \\t]*XData[ \\t]+(?:${XDATA_NAMES.join('|')})\\b[^{]{0,1000}\\{`, 'gim')

/**
 * Reads a class file, an XML export or bare XML, whichever the text is. A class or export that defines nothing of a production
 * gives no definitions; any other text is refused. A bare rule or transformation is named for its file.
 */
export function parseDefinitions (text: string, file: string): Definitions {
  const definitions = noDefinitions()
  const block = wholeFile(text, file)
  if (/^\s*</.test(text)) {
    const root = readXml(block)
    if (root.name === 'Export') readExport(root, block, definitions)
    else if (!readElement(root, block, file.replace(/^.*[\\/]/, '').replace(/\.(xml|cls|txt)$/i, ''), definitions)) {
      throw new InputError(`${block.place(root.start)}: <${root.name}> is not a production, rule, lookup table, schema or default settings`)
    }
  } else readClasses(block, definitions)
  return definitions
}

/** Of two definitions with one name the later is kept, as an import would keep it. */
export function mergeDefinitions (...all: Definitions[]): Definitions {
  const latest = <T extends { name: string }>(pick: (definitions: Definitions) => T[]) =>
    [...new Map(all.flatMap(pick).map(definition => [definition.name, definition])).values()]
  return {
    productions: latest(each => each.productions),
    rules: latest(each => each.rules),
    lookups: latest(each => each.lookups),
    schemas: latest(each => each.schemas),
    defaults: all.some(each => each.defaults) ? all.flatMap(each => each.defaults ?? []) : null,
    transforms: latest(each => each.transforms),
    processes: latest(each => each.processes)
  }
}

function readClasses (file: XmlBlock, definitions: Definitions): void {
  const classes = [...file.text.matchAll(CLASS_LINE)]
  if (classes.length === 0) {
    throw new InputError(`${file.place(0)}: ${file.text.trim() === '' ? 'the file is empty' : 'this is neither an IRIS class nor XML'}`)
  }
  let read = 0
  let owner = 0
  for (const opening of file.text.matchAll(XDATA_START)) {
    if (opening.index < read) continue
    while ((classes[owner + 1]?.index ?? Infinity) < opening.index) owner++
    const start = opening.index + opening[0].length
    // Code inside a block may have braces of its own, but only the block's closing brace follows a tag and ends a line.
    const closing = /<!\[CDATA\[[^]*?(?:\]\]>|$)|<!--[^]*?(?:-->|$)|(?<=>|^\{)\s*\}[ \t]*(?=[\r\n}]|$)|(?<=[\r\n])\}(?=[\r\n]|$)/g
    const end = file.text.slice(start - 1).matchAll(closing).find(found => !found[0].startsWith('<'))
    read = end ? start - 1 + end.index : file.text.length
    const block = { text: file.text.slice(start, read), place: (offset: number) => file.place(start + offset) }
    if (block.text.trim() !== '') readXData(block, classes[owner]![1]!, definitions)
    if (!end) throw new InputError(`${file.place(read)}: the file ends inside an XData block`)
  }
}

function readExport (root: XmlElement, file: XmlBlock, definitions: Definitions): void {
  for (const document of childrenOf(root)) {
    if (document.name !== 'Class') {
      for (const element of [document, ...childrenOf(document)]) readElement(element, file, attribute(document, 'name'), definitions)
      continue
    }
    const blocks = childrenOf(document, 'XData').filter(xdata => XDATA_NAMES.includes(attribute(xdata, 'name')))
    for (const data of blocks.flatMap(xdata => childrenOf(xdata, 'Data'))) {
      if (data.text.trim() !== '') readXData(embedded(data, file), attribute(document, 'name'), definitions)
    }
  }
}

/** The parser has turned CRLF into LF inside the text, so an offset is carried back to the file one character at a time. */
function embedded (data: XmlElement, file: XmlBlock): XmlBlock {
  const sections = data.children.filter(child => child.type === 'cdata')
  const text = sections.length > 0 ? sections.map(section => 'text' in section ? section.text : '').join('') : data.text
  const start = sections[0] ? sections[0].start + '<![CDATA['.length : data.start
  return {
    text,
    place (offset) {
      let position = start
      for (let count = 0; count < offset; count++) position += file.text.startsWith('\r\n', position) ? 2 : 1
      return file.place(position)
    }
  }
}

function readXData (block: XmlBlock, className: string, definitions: Definitions): void {
  const root = readXml(block)
  if (!readElement(root, block, className, definitions)) {
    throw new InputError(`${block.place(root.start)}: <${root.name}> is not a production, rule, transformation or process`)
  }
}

function readElement (element: XmlElement, block: XmlBlock, name: string, definitions: Definitions): boolean {
  const defined = { ref: `class:${name}`, name }
  if (element.name === 'ruleDefinition') definitions.rules.push(parseRule(element, defined, block))
  else if (element.name === 'Production') definitions.productions.push(parseProduction(element, defined, block))
  else if (element.name === 'lookupTable') definitions.lookups = definitions.lookups.concat(parseLookups(element, name, block))
  else if (element.name === 'Category') definitions.schemas.push(parseSchema(element, block))
  else if (element.name === 'transform') definitions.transforms.push(parseTransform(element, defined))
  else if (element.name === 'process') definitions.processes.push(parseProcess(element, defined))
  else if (/^defaultSettings$/i.test(element.name) || childrenOf(element, 'item').some(item => 'setting' in item.attributes)) {
    definitions.defaults = [...definitions.defaults ?? [], ...parseDefaults(element, block)]
  } else return false
  return true
}
