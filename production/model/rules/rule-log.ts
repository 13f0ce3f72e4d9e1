import { commaList } from '../definitions/xml.ts'

/** The sends of a rule log's `ReturnValue`, one for each target. Other actions are left out. */
export function parseReturnValue (text: string): Array<{ target: string, transforms: string[] }> {
  return text.split(';').flatMap(action => {
    const [kind, targets = '', transforms = ''] = action.trim().split(':')
    return kind === 'send' ? commaList(targets).map(target => ({ target, transforms: commaList(transforms) })) : []
  })
}

/** The clauses of a rule log's `Reason`, in the order entered. A rule's name may hold commas and brackets. */
export function parseReason (text: string): Array<{ rule: number, name: string, clause: number | 'otherwise' }> {
  return text.split(/,(?=\s*rule#\d)/).flatMap(entry => {
    const [, rule, name = '', when] = /^rule#(\d+)(?:\((.*)\))?:(?:when#(\d+)|otherwise)$/s.exec(entry.trim()) ?? []
    return rule ? [{ rule: Number(rule), name, clause: when ? Number(when) : 'otherwise' as const }] : []
  })
}
