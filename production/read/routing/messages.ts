import { createRequire } from 'node:module'
import type { XmlElement } from '@rgrove/parse-xml'
import { childrenOf, readXml, wholeFile } from '../../model/definitions/xml.ts'
import { splitMessages } from '../../model/hl7/message.ts'
import { InputError } from '../../model/input-error.ts'
import type { Content } from '../../model/records.ts'
import type { RoutedMessage } from '../../model/rules/types.ts'
import { filesAt, readText } from './files.ts'

const JSON_DEPTH_MAX = 256
const UNDECODED = { values: /\uFFFD/, why: 'holds bytes that are not UTF-8. Pass --encoding' }
const XML_BOOLEAN = { values: /^(true|false)$|\uFFFD/, why: 'is true or false in XML, which IRIS may hold as 1 or 0, or is not UTF-8' }

/** A message as its file has it. An HL7 message has no DocType yet. */
export interface FileMessage extends Pick<RoutedMessage, 'unreliable'> {
  file: string
  /** Its place in the file, from 1. */
  number: number
  content: Content
}

/** The messages in these files and folders, holding one file in memory at a time. */
export function * readMessages (paths: string[], encoding?: string): Generator<FileMessage> {
  for (const path of paths) {
    const files = filesAt(path)
    if (files.length === 0) throw new InputError(`${path}: the folder holds no files`)
    for (const file of files) yield * messagesIn(readText(file, encoding), file)
  }
}

export function messagesIn (text: string, file: string): FileMessage[] {
  const opening = /\S/.exec(text)?.[0] ?? ''
  const structured = ['<', '{', '['].includes(opening)
  const contents: Content[] = structured
    ? (opening === '<' ? xmlBodies(text, file) : jsonBodies(text, file)).map(fields => ({ kind: 'fields', fields: Object.fromEntries(fields) }))
    : splitMessages(text, file).map(message => ({ kind: 'hl7', docType: '', text: message }))
  if (contents.length === 0) throw new InputError(`${file}: the file holds no message`)
  const unreliable = opening === '<' ? XML_BOOLEAN : text.includes('\uFFFD') ? UNDECODED : undefined
  return contents.map((content, index) => ({ file, number: index + 1, content, unreliable }))
}

type Fields = Array<[name: string, value: string]>

/** One object, or an array of them. Nested values are named as a rule names them: `Items(1).Sku`. */
function jsonBodies (text: string, file: string): Fields[] {
  const flatten = (value: unknown, name: string, depth: number): Fields => {
    if (depth > JSON_DEPTH_MAX) throw new RangeError()
    if (typeof value !== 'object' || value === null) return [[name, typeof value === 'string' ? value : value === null ? '' : String(Number(value))]]
    if (!Array.isArray(value)) return Object.entries(value).flatMap(([key, child]) => flatten(child, name ? `${name}.${key}` : key, depth + 1))
    return [[`${name}.Count()`, String(value.length)], ...value.flatMap((child, index) => flatten(child, `${name}(${index + 1})`, depth + 1))]
  }
  // A number keeps its own digits, which a double might not hold, in IRIS's canonical form.
  const revive = (_key: string, value: unknown, context?: { source?: string }) => typeof value !== 'number'
    ? value
    : (/e/i.test(context!.source!) ? String(value) : context!.source!).replace(/(\.\d*[1-9])0+$|\.0+$/, '$1').replace(/^(-?)0\./, '$1.')
  try {
    return [JSON.parse(text, revive)].flat().map((body: unknown, index) => {
      if (typeof body !== 'object' || body === null || Array.isArray(body)) throw new InputError(`${file}: message ${index + 1} is not a JSON object`)
      return flatten(body, '', 0)
    })
  } catch (error) {
    if (error instanceof RangeError) throw new InputError(`${file}: the JSON is nested deeper than the limit of ${JSON_DEPTH_MAX} levels`)
    throw error instanceof SyntaxError ? brokenJson(text, file) : error
  }
}

/** `JSON.parse` does not always say where it stopped. */
function brokenJson (text: string, file: string): InputError {
  const { visit, printParseErrorCode } = createRequire(import.meta.url)('jsonc-parser') as typeof import('jsonc-parser')
  let found: InputError | undefined
  try {
    visit(text, {
      onError (code, offset) { throw new InputError(`${wholeFile(text, file).place(offset)}: broken JSON: ${printParseErrorCode(code)}`) }
    }, { disallowComments: true })
  } catch (error) {
    if (error instanceof InputError) found = error
    else if (!(error instanceof RangeError)) throw error
  }
  return found ?? new InputError(`${file}: broken JSON`)
}

/** The Message Viewer writes one element after another, with no root around them. */
function xmlBodies (text: string, file: string): Fields[] {
  const { place } = wholeFile(text, file)
  const opening = '<messages>'
  const wrapped = `${opening}${text.replace(/<\?xml\s[^<>]*\?>/g, declaration => ' '.repeat(declaration.length))}</messages>`
  return childrenOf(readXml({ text: wrapped, place: offset => place(Math.max(offset - opening.length, 0)) })).map(body => {
    if (['Export', 'ruleDefinition', 'Production', 'lookupTable', 'Category'].includes(body.name)) {
      throw new InputError(`${place(body.start - opening.length)}: this is a definition, not a message. Pass it with --lookup, --production or --with.`)
    }
    return xmlFields(body, '')
  })
}

function xmlFields (element: XmlElement, prefix: string): Fields {
  const attributes: Fields = Object.entries(element.attributes).map(([name, value]) => [prefix + name, value])
  return attributes.concat([...Map.groupBy(childrenOf(element), child => child.name.replace(/^.*:/, ''))].flatMap(([tag, siblings]) =>
    siblings.flatMap((child, index): Fields => {
      const name = prefix + tag + (siblings.length > 1 ? `(${index + 1})` : '')
      const own: Fields = childrenOf(child).length === 0 ? [[name, child.text]] : []
      return own.concat(xmlFields(child, `${name}.`))
    })))
}
