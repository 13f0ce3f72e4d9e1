import { commaList } from './xml.ts'

export const MEMBER_KINDS = [
  'method', 'property', 'parameter', 'xdata', 'query', 'index', 'relationship', 'trigger', 'foreignkey', 'projection', 'storage'
] as const

export interface Member {
  kind: typeof MEMBER_KINDS[number]
  name: string
  line: number
  /** Its declaration, on one line. */
  signature: string
  comment: string
  /** What stands between its braces. */
  body: string
}

export interface ClassOutline { name: string, extends: string[], line: number, comment: string, members: Member[] }

const CLASS = /^Class\s+([%\p{L}][\p{L}\p{N}.]*)(?:\s+Extends\s+(?:\(([^)]*)\)|([%\p{L}\p{N}.]+)))?/iu
const MEMBER = new RegExp(`^(?:Class|Client)?(${MEMBER_KINDS.join('|')})\\s+("[^"]+"|[%\\p{L}][\\p{L}\\p{N}]*)`, 'iu')

/**
 * The classes of a source text with their own members, as IRIS lays a class out: a declaration starts its line, and a body's braces
 * stand alone on theirs. Bodies are not parsed.
 */
export function outlineClasses (text: string): ClassOutline[] {
  const classes: ClassOutline[] = []
  let comment: string[] = []
  let open: { member: Member, body: string[] | null } | undefined
  let inComment = false
  for (const [index, line] of text.replace(/^\uFEFF/, '').split(/\r\n?|\n/).entries()) {
    if (open?.body) {
      if (line.trimEnd() !== '}') open.body.push(line)
      else [open.member.body, open] = [open.body.join('\n'), undefined]
    } else if (inComment || line.startsWith('/*')) {
      inComment = !line.includes('*/')
    } else if (line.startsWith('///')) {
      comment.push(line.slice(3).trim())
    } else {
      const [declared, member] = [CLASS.exec(line), MEMBER.exec(line)]
      const common = { line: index + 1, comment: comment.join('\n') }
      if (declared) {
        classes.push({ name: declared[1]!, extends: commaList(declared[2] ?? declared[3] ?? ''), ...common, members: [] })
        open = undefined
      } else if (member) {
        open = { member: { kind: member[1]!.toLowerCase() as Member['kind'], name: member[2]!, signature: '', body: '', ...common }, body: null }
        classes.at(-1)?.members.push(open.member)
      }
      if (declared || member) comment = []
      if (open && !declare(open, line.trim())) open = undefined
    }
  }
  return classes
}

/** Adds a line to a member's declaration. False once the member has ended. */
function declare (open: { member: Member, body: string[] | null }, line: string): boolean {
  open.member.signature = `${open.member.signature} ${line.replace(/[{;]$/, '')}`.trim()
  if (line.endsWith('{')) open.body = []
  return !line.endsWith(';') && !line.endsWith('}')
}
