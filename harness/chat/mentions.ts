/** Whole words and phrases, in any case. */
export function mentions (text: string, phrases: string[]): boolean {
  const spaced = (words: string): string => ` ${words.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, ' ').trim()} `
  const said = spaced(text)
  return phrases.some(phrase => said.includes(spaced(phrase)))
}
