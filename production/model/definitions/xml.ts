import { createRequire } from 'node:module'
import type * as ParseXml from '@rgrove/parse-xml'
import { InputError } from '../input-error.ts'

// The package is CommonJS: requiring it spares the scan for export names that an import costs at every start.
const { parseXml, XmlElement, XmlError } = createRequire(import.meta.url)('@rgrove/parse-xml') as typeof ParseXml

const CHARACTERS_MAX = 64 * 1024 * 1024
const DEPTH_MAX = 256

/** A piece of XML, and how to name a place in it as a place in the file that holds it. */
export interface XmlBlock { text: string, place: (offset: number) => string }

/** Only XML's five own entities and character references are expanded: one that a DOCTYPE declares is refused. */
export function readXml ({ text, place }: XmlBlock): ParseXml.XmlElement {
  if (text.length > CHARACTERS_MAX) throw new InputError(`${place(0)}: the XML is longer than the limit of ${CHARACTERS_MAX} characters`)
  const body = text.trimStart()
  const skipped = text.length - body.length
  const tooDeep = (offset: number) => new InputError(`${place(offset)}: the XML is nested deeper than the limit of ${DEPTH_MAX} levels`)
  let root
  try {
    // Spaces keep the offsets, but nothing may stand before a declaration.
    root = parseXml(skipped > 0 ? text.replace(/^\s+<\?xml\s[^>]*\?>/, found => ' '.repeat(found.length)) : text, {
      includeOffsets: true, preserveCdata: true
    }).root!
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep(skipped)
    if (!(error instanceof XmlError)) throw error
    const problem = error.message.replace(/ \(line \d+, column \d+\)\n[^]*/, '')
    throw new InputError(`${place(offsetOfCodePoint(text, error.pos))}: broken XML: ${problem}`)
  }
  let level = [root]
  for (let depth = 1; level.length > 0; depth++) {
    if (depth > DEPTH_MAX) throw tooDeep(level[0]!.start)
    level = level.flatMap(element => childrenOf(element))
  }
  return root
}

export const wholeFile = (text: string, file: string): XmlBlock => ({
  text,
  place (offset) {
    const lines = text.slice(0, offset).split(/\r\n?|\n/)
    return `${file}:${lines.length}:${lines.at(-1)!.length + 1}`
  }
})

export const childrenOf = (element: ParseXml.XmlElement, name?: string): ParseXml.XmlElement[] =>
  element.children.filter((child): child is ParseXml.XmlElement => child instanceof XmlElement && child.name === (name ?? child.name))

export const attribute = (element: ParseXml.XmlElement, name: string): string => element.attributes[name] ?? ''

export function requiredAttribute (element: ParseXml.XmlElement, name: string, block: XmlBlock): string {
  const value = element.attributes[name]
  if (value === undefined) throw new InputError(`${block.place(element.start)}: <${element.name}> lacks its ${name} attribute`)
  return value
}

export const isOn = (value: string): boolean => /^(1|true)$/i.test(value.trim())

export const commaList = (text: string): string[] => text.split(',').map(name => name.trim()).filter(Boolean)

function offsetOfCodePoint (text: string, count: number): number {
  let offset = 0
  for (let seen = 0; seen < count && offset < text.length; seen++) offset += text.codePointAt(offset)! > 0xFFFF ? 2 : 1
  return offset
}

export const escapeXml = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('"', '&quot;')
