/** An HL7 acknowledgement. `code` is MSA-1 and `answers` is MSA-2; both are null when it has no MSA segment. */
export interface Ack { code: string | null, answers: string | null, text: string }

/** What a log row or a status says by its codes and structure. The words between them are localised, and are never read. */
export interface ErrorText {
  /** IRIS's own codes, outermost first, without their domain: `ErrFailureTimeout`, `#6059`. */
  codes: string[]
  /** The ObjectScript error of an exception, without its brackets: `UNDEFINED`, `FILEFULL`. */
  systemError: string | null
  httpStatus: number | null
  /** Seconds or an HTTP date, as the receiver wrote it. */
  retryAfter: string | null
  ack: Ack | null
  /** The reply action that IRIS chose for an HL7 reply: `RF`, `S`, `W`. */
  action: string | null
  /** The transformation whose failure a router reports. */
  transform: string | null
  /** The item to which a message could not be dispatched, because it is missing or not running. */
  target: string | null
  /** Foreign text: whatever follows the last code that can be trusted. For a read timeout, the data that had arrived. */
  reply: string
}

const CODE = /<([A-Za-z%][\w.%]{0,40})>(Err\w+)|#(\d{3,6}):/g
/** The text of these is IRIS's own up to the error that they wrap. Any other code may be followed by a sender's or receiver's words. */
const WRAPPERS = new Set([
  'ErrFailureTimeout', 'ErrBPTerminated', 'ErrSuspending', 'ErrGeneral', 'ErrOutConnectFailed', 'ErrOutConnectionLost', 'ErrInConnectionLost'
])
/** Site code raises `ErrGeneral` with any text it likes, so a code inside one counts only in the forms that IRIS itself writes. */
const WRAPPED_BY_GENERAL = /^(ErrFailureTimeout|ErrMap\w+)$/
const TRANSFORM_FAILURE = /^[^'{"|]*'[^']*'[^'{"|]*'([%\w]+(?:[.,][%\w]+)+)' ?:/
const FOREIGN_MARK = /[{"|]|<[?/]/
const HL7_BODY = /\d@EnsLib\.HL7\.Message \/ \d+/g
const HL7_START = /MSH([^\w\s])[^\w\s]{2}/
const HL7_ACTION = /'[^']*=[^']*'[^']* ([CWRSDF]{1,3}) ?(:\s*)?$/

export function readError (text: string): ErrorText {
  const hl7At = HL7_START.exec(text)?.index ?? text.length
  const { codes, end } = trustedCodes(text.slice(0, hl7At))
  const leaf = codes.at(-1)
  const rest = text.slice(end)
  const head = text.slice(0, hl7At)
  const read: ErrorText = {
    codes,
    systemError: null,
    httpStatus: null,
    retryAfter: null,
    ack: null,
    action: null,
    transform: codes.includes('ErrGeneral') ? TRANSFORM_FAILURE.exec(head.slice(head.indexOf('ErrGeneral')))?.[1] ?? null : null,
    target: null,
    reply: rest.replace(/^:?\s*/, '')
  }

  if ((leaf === undefined || WRAPPERS.has(leaf)) && aboutHl7Reply(head.slice(end))) {
    const reply = text.slice(hl7At).trim()
    const ack = readAck(reply) ?? { code: /'([AC][AER])'/.exec(head)?.[1] ?? null, answers: null, text: '' }
    return { ...read, ack, action: HL7_ACTION.exec(head)?.[1] ?? null, reply }
  }
  if (leaf === 'ErrBusinessDispatchNameNotRegistered' || leaf === 'ErrConfigDisabled') {
    read.target = /'([^']+)'/.exec(rest)?.[1] ?? null
  } else if (leaf === 'ErrHTTPStatus') {
    read.httpStatus = Number(/\b[1-5]\d\d\b/.exec(rest)?.[0]) || null
    read.retryAfter = /\bRetry-After: ?(\d+|\w{3}, [\w :]+ GMT)/i.exec(rest)?.[1] ?? null
  } else if (leaf === 'ErrException' || leaf === '#5002') {
    read.systemError = /^[^<]{0,60}<([A-Z][A-Z ]*)>/.exec(rest)?.[1] ?? null
  } else if (leaf === 'ErrTCPTerminatedReadTimeoutExpired') {
    read.reply = /= ?'([^]*)'/.exec(rest)?.[1] ?? ''
  }
  return read
}

/** Reads an HL7 reply whose segments end in CR or, as a log shows them, in a space. Null when it is no HL7 message. */
export function readAck (reply: string): Ack | null {
  const separator = HL7_START.exec(reply)?.[1]
  if (separator === undefined) return null
  const ended = /[\r\n]MSA/.test(reply)
  const start = reply.search(new RegExp(`${ended ? '[\\r\\n]' : ' '}MSA\\${separator}`))
  if (start < 0) return { code: null, answers: null, text: '' }
  const [segment = '', ...later] = reply.slice(start + 1).split(ended ? /[\r\n]+/ : new RegExp(` (?=[A-Z]{3}\\${separator})`))
  const [, code = '', answers = '', text = ''] = segment.trim().split(separator)
  return { code, answers, text: [text, ...later.filter(line => line.startsWith('ERR'))].join(' ').trim() }
}

function trustedCodes (text: string): { codes: string[], end: number } {
  const codes: string[] = []
  let end = 0
  for (const match of text.matchAll(CODE)) {
    const code = match[2] ?? `#${match[3]}`
    const between = text.slice(end, match.index)
    if (FOREIGN_MARK.test(between) || aboutHl7Reply(between)) break
    if (codes.at(-1) === 'ErrGeneral' && !WRAPPED_BY_GENERAL.test(code) && !TRANSFORM_FAILURE.test(between)) break
    codes.push(code)
    end = match.index + match[0].length
    if (!WRAPPERS.has(code)) break
  }
  return { codes, end }
}

/** IRIS names two HL7 bodies, the request and the response, only when it reports what it did with a reply. */
const aboutHl7Reply = (text: string): boolean => (text.match(HL7_BODY)?.length ?? 0) >= 2
