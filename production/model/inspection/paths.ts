import type { Rule, SchemaDefinition } from '../definitions/types.ts'
import { commaList } from '../definitions/xml.ts'
import { categoryNamed } from '../hl7/category.ts'
import { docTypeOf } from '../hl7/doc-type.ts'
import { compilePath, compileSegmentPath } from '../hl7/path.ts'
import { PAST_THE_CUT } from '../hl7/segment-path.ts'
import { problem, type Problem } from './problem.ts'

const HEADER = 'MSH|^~\\&|||||||'

/** The DocTypes that a rule's constraints let in. Without a `docName` the structure is left empty. */
export function docTypesOf (rule: Rule, categories: string[], schemas: SchemaDefinition[]): string[] {
  const wanted = (name: string) => rule.constraints.filter(each => each.name === name).flatMap(each => commaList(each.value))
  const names = wanted('docName')
  return (wanted('docCategory').length > 0 ? wanted('docCategory') : categories).flatMap(category => names.length > 0
    ? names.map(name => docTypeOf(`${HEADER}${name.replace('_', '^')}\r`, category, schemas) || `${category}:`)
    : [`${category}:${wanted('docType')[0] ?? ''}`])
}

/** A path that fails under every one of these DocTypes. One that serves some of a rule's message types is left alone. */
export function inspectPath (path: string, docTypes: string[], schemas: SchemaDefinition[], where: string): Problem[] {
  const syntax = compilePath(path, schemas)({ kind: 'hl7', docType: '', text: `${HEADER}\r` })
  if ('unknown' in syntax && syntax.unknown.startsWith(path)) return [problem('unresolved_path', where, `${syntax.unknown}.`)]
  const missing = docTypes.map(docType => docType.split(':')[0]!).find(category => !categoryNamed(category, schemas))
  if (missing !== undefined) return [problem('not_given', where, `The schema ${missing} is not among the files, so paths were not checked.`)]
  const faults = docTypes.map(docType => faultOf(path, docType, schemas))
  return faults.length > 0 && !faults.includes(null) ? [problem('unresolved_path', where, `${path}: ${faults[0]}.`)] : []
}

function faultOf (path: string, docType: string, schemas: SchemaDefinition[]): string | null {
  const content = { kind: 'hl7', docType, text: `${HEADER}\r` } as const
  const [segmentPart = '', fieldPart] = path.slice(1, -1).split(':')
  const segment = /([A-Z][A-Z\d]{2})(?:\([^)]*\))?$/.exec(segmentPart)?.[1]
  if (!docType.endsWith(':') && segment !== 'MSH' && segment !== undefined) {
    // In a message cut after its header, whatever the structure has lies past the cut, and whatever it lacks is surely empty.
    const found = compilePath(path, schemas)(content, true)
    if ('value' in found) return `it is always empty under ${docType}, for want of a group, an index or the segment itself`
    if (found.unknown !== PAST_THE_CUT.unknown) return found.unknown
  }
  const found = segment && fieldPart ? compileSegmentPath(`{${fieldPart}}`, schemas)(`${segment}|`, content) : null
  return found && 'unknown' in found ? found.unknown.replace(/:$/, '') : null
}
