/**
 * Marks a value that came from a message, a reply or a person, inside a sentence of ours. People read it as a quotation;
 * masking finds it by its marks. A sentence must never hold such a value unquoted.
 */
export function quote (value: string, charactersMax = 200): string {
  const short = value.length > charactersMax ? `${value.slice(0, charactersMax)}…` : value
  return `“${short.replace(/[“”]/g, '"').replace(/\p{Cc}+/gu, ' ')}”`
}

export const QUOTED = /“([^“”]*)”/g

/** A masked value reads `‹` + letters + `›`. Equal values mask equally, and nothing else can be known of one. */
export const maskedValue = (letters: string): string => `‹${letters}›`

export const MASKED = /‹[a-z]+›/g

export const isMasked = (text: string): boolean => text.includes('‹') && /‹[a-z]+›/.test(text)
