import { isSource, type Entry } from './chat.ts'

const FIGURE = /\d+(?:,\d{3})*(?:\.\d+)?/g
const LIST_NUMBER = /^\s*\d+[.)]\s/gm

/**
 * The numbers in a reply that neither the person nor a tool gave, even rounded. It catches an invented figure, and says nothing of
 * a true one put to the wrong use. What another agent answered is no source.
 */
export function unsupportedFigures (reply: string, entries: Entry[]): string[] {
  const given = entries.filter(isSource).flatMap(({ text }) => [...text.match(FIGURE) ?? [], ...text.match(/\d+/g) ?? []]).map(numberOf)
  return [...new Set(reply.replace(LIST_NUMBER, '').match(FIGURE))].filter(figure => {
    const decimals = Math.min(figure.split('.')[1]?.length ?? 0, 20)
    return !given.some(each => Number(each.toFixed(decimals)) === numberOf(figure))
  })
}

const numberOf = (figure: string): number => Number(figure.replaceAll(',', ''))
