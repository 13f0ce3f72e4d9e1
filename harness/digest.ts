import { hash } from 'node:crypto'
import { canonicalize } from 'json-canonicalize'

/** SHA-256 of a value's RFC 8785 form, in hex. */
export const digestOf = (value: unknown): string => hash('sha256', canonicalize(value))
