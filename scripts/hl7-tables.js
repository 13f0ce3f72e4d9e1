// Cuts hl7-dictionary into one table per HL7 version, generated/hl7/VERSION.json, shaped like an IRIS schema category.
// production/model/hl7 derives IRIS's field and group names from it, in the same way as from a site's own schema.
import { mkdirSync, renameSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'

const require = createRequire(import.meta.url)
const VERSIONS = ['2.1', '2.2', '2.3', '2.3.1', '2.4', '2.5', '2.5.1', '2.6', '2.7', '2.7.1']
const STRUCTURE_TABLE = 354
const REQUIRED = 2

/** The dictionary drops the bracketed words that tell these fields apart before 2.3.1. */
const OLD_PID_NAMES = { 2: 'Patient ID (External ID)', 3: 'Patient ID (Internal ID)' }

/** Each message type's structure as the standard lists it: `ADT_A08` has `ADT_A01`. */
const standardStructures = new Map(
  Object.entries(require('hl7-dictionary/lib/tables')[STRUCTURE_TABLE].values).flatMap(([structure, events]) =>
    (events.match(/\b[A-Z][A-Z0-9]{2}\b/g) ?? []).map(event => [`${structure.split('_')[0]}_${event}`, structure]))
)

const directory = new URL('../generated/hl7/', import.meta.url)
mkdirSync(directory, { recursive: true })
for (const version of VERSIONS) {
  // Renamed into place, because a running command may be loading the table.
  const partial = new URL(`${version}.${process.pid}.tmp`, directory)
  writeFileSync(partial, JSON.stringify(tableOf(version)))
  renameSync(partial, new URL(`${version}.json`, directory))
}

function tableOf (version) {
  const { messages, segments, fields } = require(`hl7-dictionary/lib/${version}`)
  const structures = mapValues(messages, message => message.segments.segments.flatMap(node => tokensOf(node, message.name)).join('~'))
  // The dictionary has lost the groups of 2.1. Its ADT and ACK messages have none to lose.
  if (version === '2.1') for (const name of Object.keys(structures)) if (!/^(ADT|ACK)/.test(name)) delete structures[name]
  const table = {
    version: 1,
    messageTypes: messageTypesOf(version, Object.keys(messages), structures),
    structures,
    segments: mapValues(segments, segment => segment.fields.map(fieldOf)),
    dataTypes: mapValues(fields, type => type.subfields.map(fieldOf))
  }
  if (['2.1', '2.2', '2.3'].includes(version)) {
    for (const [position, name] of Object.entries(OLD_PID_NAMES)) table.segments.PID[position - 1].name = name
  }
  return table
}

/** The standard's list is that of 2.7. Before 2.4 it is followed only where the two structures are in fact the same. */
function messageTypesOf (version, names, structures) {
  const types = Object.fromEntries(names.map(name => [name, name]))
  for (const [type, structure] of standardStructures) {
    if (version >= '2.4' ? structures[structure] || !types[type] : !types[type] || structures[type] === structures[structure]) {
      types[type] = structure
    }
  }
  return types
}

/** IRIS's notation: `[ ]` optional, `{ }` repeating, `< | >` a choice. */
function tokensOf (node, messageName) {
  // The dictionary marks every choice as optional and repeating; the standard asks for exactly one of its members.
  if (node.compounds) return ['<', ...node.compounds.flatMap(member => ['|', ...tokensOf(member, messageName)]).slice(1), '>']
  // It also demands one container of each specimen, where the standard allows any number.
  const { min, max } = /^OUL_R2[24]$/.test(messageName) && node.children?.[0].name === 'SAC' ? { min: 0, max: 0 } : node
  const inner = node.children?.flatMap(child => tokensOf(child, messageName)) ?? [node.name === 'GenericSegment' ? 'Hxx' : node.name]
  const repeated = max === 1 ? inner : ['{', ...inner, '}']
  return min === 0 ? ['[', ...repeated, ']'] : repeated
}

function fieldOf ({ desc, datatype, opt, rep }) {
  return { name: desc, type: datatype, required: opt === REQUIRED, repeats: rep !== 1 }
}

function mapValues (record, change) {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]))
}
