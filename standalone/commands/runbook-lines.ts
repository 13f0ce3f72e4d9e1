import type { Passage } from '../../harness/knowledge/store.ts'

const COLUMNS_MAX = 100

/** Prose broken between words. Lines after the first are indented to match `lead`. */
export function wrapped (text: string, lead = ''): string[] {
  const width = Math.max(40, Math.min(process.stdout.columns ?? COLUMNS_MAX, COLUMNS_MAX) - lead.length)
  const lines = text.match(new RegExp(`\\S(?:.{0,${width - 2}}\\S)?(?=\\s|$)|\\S+`, 'g')) ?? []
  return lines.map((line, index) => (index === 0 ? lead : ' '.repeat(lead.length)) + line)
}

export const excerptLines = ({ heading, excerpt }: Passage, mark = ''): string[] => wrapped(`${heading ? `${heading}: ` : ''}${excerpt}`, `  ${mark}`)
