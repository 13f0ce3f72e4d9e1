/** A name or position, and its brackets: a number from 1, `all` for `()`, `count` for `(*)`, or null when it has none. */
export interface Term { name: string, index: number | 'all' | 'count' | null }

const TERM = /^([\p{L}\p{N}]+)(?:\((\d{0,9}|\*|"\*")\))?$/u

/** The dotted terms on one side of a path's colon. Undefined when they are not well formed. */
export function parseTerms (text: string): Term[] | undefined {
  const terms: Term[] = []
  for (const part of text.split('.')) {
    const [, name, index] = TERM.exec(part.trim()) ?? []
    if (name === undefined || /^0+$/.test(name) || /^0+$/.test(index ?? '') || terms.at(-1)?.index === 'count') return undefined
    terms.push({ name, index: index === undefined ? null : index === '' ? 'all' : index.includes('*') ? 'count' : Number(index) })
  }
  return terms
}

export const isPosition = ({ name }: Term): boolean => /^\d+$/.test(name)

export const isSegmentName = (name: string): boolean => /^[A-Z][A-Z0-9]{2}$/.test(name)
