import type { SchemaDefinition } from '../definitions/types.ts'
import { quote } from '../sensitive.ts'
import { fitsSomehow, indexSegments, layoutOf } from './layout.ts'
import { isSegmentName } from './path-syntax.ts'
import type { Hl7Content } from './segment-path.ts'
import { structureOf } from './structure.ts'
import type { Unknown } from './structure.ts'

/** `code` is IRIS's own. */
export type Validity = { ok: true } | { code: 'ErrMapDocType' | 'ErrMapRequired' | 'ErrMapSegUnrecog', text: string } | Unknown

const VALID = { ok: true } as const

/** What a router with this `Validation` setting makes of a message. `cut` says that only the message's start is known. */
export function validate (content: Hl7Content, flags: string, schemas: SchemaDefinition[], cut = false): Validity {
  const setting = flags.trim().toLowerCase()
  if (setting === '' || setting === '0') return VALID
  const asked = new Set((setting === '1' ? 'dm-z' : setting).match(/-?[^-]/g))
  if (asked.has('d') && content.docType === '') return { code: 'ErrMapDocType', text: 'The message has no DocType.' }
  const validity = asked.has('m') ? validateSegments(content, asked, schemas, cut) : VALID
  const others = [...asked].filter(flag => !/^(-.|[dmz])$/.test(flag))
  return 'ok' in validity && others.length > 0 ? { unknown: `the validation flags ${others.join('')} are not evaluated` } : validity
}

function validateSegments (content: Hl7Content, asked: Set<string>, schemas: SchemaDefinition[], cut: boolean): Validity {
  if (content.docType === '') return { unknown: 'the message has no DocType to check its segments against' }
  const structure = structureOf(content.docType, schemas)
  if ('unknown' in structure) return structure
  if (cut) return { unknown: 'only the start of the message was read, so its segments cannot all be checked' }
  const { places, missing } = layoutOf(content.text, structure)
  const { names } = indexSegments(content.text)
  if (!missing && places.length === names.length) return VALID
  const beforeZ = names.findLastIndex(name => !name.startsWith('Z')) + 1
  if (!missing && places.length >= beforeZ) {
    if (asked.has('-z')) return VALID
    if (!asked.has('z')) return { unknown: 'the message ends in Z segments, and the setting says neither z nor -z' }
  } else if (fitsSomehow(names, structure) || (!asked.has('z') && fitsSomehow(names.slice(0, beforeZ), structure))) {
    return { unknown: `${content.docType} can be read in two ways here, and the message fits only one of them` }
  }
  const position = places.length + 1
  if (missing) return { code: 'ErrMapRequired', text: `${content.docType} requires ${missing.name} at segment ${position}.` }
  const name = names[places.length] ?? ''
  return { code: 'ErrMapSegUnrecog', text: `${content.docType} has no place for ${isSegmentName(name) ? name : quote(name, 20)} at segment ${position}.` }
}
