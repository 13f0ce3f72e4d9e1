import { isSource, type Entry } from './chat.ts'

const FIGURE = /\d+(?:,\d{3})*(?:\.\d+)?/g
const LIST_NUMBER = /^[ \t]*\d+[.)]\s/gm
const DECIMALS_MAX = 20

/**
 * The numbers in a reply that neither the person nor a tool gave, even rounded. It catches an invented figure, and says nothing of
 * a true one put to the wrong use. What another agent answered is no source, nor is a result worked out from an invented argument.
 */
export function unsupportedFigures (reply: string, entries: Entry[]): string[] {
  const given = new Set<number>()
  const unsupportedIn = (text: string): string[] => [...new Set(text.match(FIGURE))].filter(figure => {
    const decimals = Math.min(figure.split('.')[1]?.length ?? 0, DECIMALS_MAX)
    return !given.values().some(each => Number(each.toFixed(decimals)) === numberOf(figure))
  })
  for (const entry of entries.filter(isSource)) {
    if (entry.kind === 'tool' && entry.by === 'model' && unsupportedIn(JSON.stringify(entry.value, null, 1)).length > 0) continue
    for (const figure of [...entry.text.match(FIGURE) ?? [], ...entry.text.match(/\d+/g) ?? []]) given.add(numberOf(figure))
  }
  return unsupportedIn(reply.replace(LIST_NUMBER, ''))
}

const numberOf = (figure: string): number => Number(figure.replaceAll(',', ''))
