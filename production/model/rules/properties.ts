import { field, messageTypeOf } from '../hl7/message.ts'
import { compilePath, compileSegmentPath, type PathValue } from '../hl7/path.ts'
import { segmentsOf } from '../hl7/scanner.ts'
import { isMasked } from '../sensitive.ts'
import { type Context, doubt, type Evaluate, type Scope } from './scope.ts'
import type { RoutedMessage } from './types.ts'
import { unknown, type Value } from './values.ts'

const RAW_CONTENT_CHARACTERS = 10_000
const VIRTUAL = /^Document\.[{[(]/
const NEEDS_NO_SCHEMA = /^(?:\{MSH|\[\w{3}):[\d.()*]+[}\]]$/

/** `HL7` and `Document` are one object, and a list's items may be reached in three spellings. */
export const propertyKey = (path: string): string =>
  path.replace(/^HL7(?=\.|$)/, 'Document').replace(/(?<!^Document)\.(?:GetAt)?\((\d+)\)/g, '($1)')

/** Reads a variable, a property of the context, or a property or virtual path of the message. */
export function compileProperty (path: string, context: Context): Evaluate {
  const key = propertyKey(path)
  const read = compileStored(path, key, context)
  const readsHl7 = VIRTUAL.test(key) || key.startsWith('Segment.') || key === 'Document.RawContent'
  const masked = unknown(`${path} is masked`)
  const overwritten = unknown(`${path} is read after the rule assigned to the message, and may be the same field`)
  return scope => {
    if (scope.assigned) {
      const assigned = scope.assigned.get(key)
      if (readsHl7 && scope.assigned.keys().some(other => other !== key && /^(Document|Segment)\.[{[(]/.test(other))) return overwritten
      if (assigned !== undefined) return assigned
    }
    const value = read(scope)
    if (typeof value !== 'string') return value
    const { unreliable } = scope.message
    return isMasked(value) ? masked : unreliable?.values.test(value) ? unknown(`${path} ${unreliable.why}`) : value
  }
}

/** A property of `EnsLib.HL7.Message` itself. */
export function documentProperty (message: RoutedMessage, name: string): Value {
  const { content, cut } = message
  if (content.kind === 'text') return unknown(`Document.${name} cannot be read from a body that is plain text`)
  if (content.kind === 'fields') return fieldOf(message, name, `Document.${name}`)
  const { text, docType } = content
  const colon = docType.indexOf(':')
  if (name === 'DocType') return docType
  if (name === 'DocTypeCategory' || name === 'MessageTypeCategory') return colon < 0 ? docType : docType.slice(0, colon)
  if (name === 'DocTypeName') return colon < 0 ? '' : docType.slice(colon + 1)
  if (cut && (name === 'SegCount' || name === 'RawContent' || !text.includes('\r'))) return unknown(`Document.${name} lies past the cut`)
  switch (name) {
    case 'Name': return messageTypeOf(text)
    case 'Identifier': return field(text, 'MSH:10')
    case 'TypeVersion': return field(text, 'MSH:12.1')
    case 'SegCount': return String(segmentsOf(text).length)
    case 'RawContent': return text.slice(0, RAW_CONTENT_CHARACTERS)
    default: return unknown(`Document.${name} is not part of the message's text`)
  }
}

function compileStored (path: string, key: string, context: Context): Evaluate {
  if (key.startsWith('@')) {
    const value = context.variables.includes(key.slice(1)) ? '' : unknown(`The variable ${key} is not declared`)
    return () => value
  }
  if (VIRTUAL.test(key)) return compileVirtual(key.slice('Document.'.length), path, context)
  if (key.startsWith('Segment.{')) return compileSegmentField(key.slice('Segment.'.length), path, context)
  if (key === 'MsgClass' || key === 'Document.%ClassName(1)') return scope => factOf(scope, 'className')
  const routes = context.contextClass === '' || /Rout(er|ing)/.test(context.contextClass)
  if (key === 'Source' && routes) return scope => factOf(scope, 'source')
  if (key.startsWith('Document.')) {
    const name = key.slice('Document.'.length)
    const fromSchema = /^DocType|^MessageTypeCategory$/.test(name)
    return scope => {
      if (fromSchema) doubt(scope, scope.message.guessed?.category)
      return documentProperty(scope.message, name)
    }
  }
  // Outside a router the context is a business process's own, and the caller's fields stand for it.
  const notRecorded = unknown(`${path} is a property of the router, which is not recorded`)
  return routes && context.contextClass !== '' ? () => notRecorded : scope => fieldOf(scope.message, key, path)
}

export const UNKNOWN_FACTS = {
  source: unknown('The item that sent the message to the router is not known'),
  className: unknown('The class of the message is not known')
}

function factOf (scope: Scope, fact: 'source' | 'className'): Value {
  doubt(scope, scope.message.guessed?.[fact])
  return scope.message[fact] || UNKNOWN_FACTS[fact]
}

function fieldOf ({ content, cut }: RoutedMessage, name: string, path: string): Value {
  if (content.kind !== 'fields') return unknown(`${path} is not a property of this message`)
  if (cut) return unknown(`${path} may lie past the cut`)
  if (Object.hasOwn(content.fields, name)) return content.fields[name]!
  // SQL names the columns of an embedded object with underscores.
  const column = name.replaceAll('.', '_')
  return Object.hasOwn(content.fields, column) ? content.fields[column]! : unknown(`The body has no property for ${path}`)
}

function compileVirtual (virtualPath: string, path: string, context: Context): Evaluate {
  const read = compilePath(virtualPath, context.definitions.schemas)
  const needsSchema = !NEEDS_NO_SCHEMA.test(virtualPath)
  const notHl7 = unknown(`${path} is a virtual path, and only those of HL7 v2 messages can be read`)
  return scope => {
    const { content, cut, guessed } = scope.message
    if (content.kind !== 'hl7') return notHl7
    if (needsSchema) doubt(scope, guessed?.category)
    return valueFound(read(content, cut), path)
  }
}

function compileSegmentField (fieldPath: string, path: string, context: Context): Evaluate {
  const read = compileSegmentPath(fieldPath, context.definitions.schemas)
  const outside = unknown(`${path} is used outside a foreach`)
  return ({ segment, message: { content } }) => {
    if (typeof segment !== 'string') return segment ?? outside
    return content.kind === 'hl7' ? valueFound(read(segment, content), path) : outside
  }
}

const valueFound = (found: PathValue, path: string): Value => 'value' in found ? found.value : unknown(`${path}: ${found.unknown}`)
