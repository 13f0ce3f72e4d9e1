const ADVICE = {
  ledger_locked: 'Another program holds its write lock, such as an SQLite shell or a stopped process. End that, then try again.',
  ledger_unwritable: 'The disk is full, read-only or failing. Make room, then try again: what was recorded is safe.',
  ledger_damaged: 'Stop isaiah, then bring back a backup with "isaiah restore". Without one, move ledger.sqlite* aside to begin anew.'
}

type Code = keyof typeof ADVICE

/** By SQLite's primary result code: BUSY, READONLY, IOERR, CORRUPT, FULL, CANTOPEN and NOTADB. */
const CODES: Record<number, Code> = {
  5: 'ledger_locked',
  8: 'ledger_unwritable',
  10: 'ledger_unwritable',
  11: 'ledger_damaged',
  13: 'ledger_unwritable',
  14: 'ledger_unwritable',
  26: 'ledger_damaged'
}

/** The ledger's file cannot be used, through no fault of the request. The message says what to do next. */
export class LedgerFault extends Error {
  override name = 'LedgerFault'
  readonly code: Code

  constructor (code: Code, file: string, cause: Error) {
    super(`Cannot use the ledger ${file}: ${cause.message}. ${ADVICE[code]}`, { cause })
    this.code = code
  }
}

/** Undefined for an error that says nothing about the file, such as a broken constraint. */
export const ledgerCodeOf = (error: unknown): Code | undefined => CODES[((error as { errcode?: number } | null)?.errcode ?? 0) % 256]
