import { commaList } from '../definitions/xml.ts'

/** The sends of a rule log's `ReturnValue`, one for each target. Other actions are left out. */
export function parseReturnValue (text: string): Array<{ target: string, transforms: string[] }> {
  return text.split(';').flatMap(action => {
    const [kind, targets = '', transforms = ''] = action.trim().split(':')
    return kind === 'send' ? commaList(targets).map(target => ({ target, transforms: commaList(transforms) })) : []
  })
}
