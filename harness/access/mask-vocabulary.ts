import { SEGMENT_NAME } from './mask-hl7.ts'
import { WORD_END } from './mask-tokens.ts'

const words = (text: string): Set<string> => new Set(text.trim().split(/\s+/))

/** Plain in any case. A word belongs here only if it is nobody's common name and says nothing of anyone's health. */
const ANY_CASE = words(`
  error errors erreur fehler errore erro ошибка помилка エラー 错误 오류 warning alert info trace
  about after again all already also and any are as at because been before being between but by cannot can't could couldn't did didn't
  does doesn't don't during each every for from had have how if into is isn't it its more never none not of off only or our out over same
  should since some still than that their them then there these they this those through too twice under until up was wasn't we were what
  when where which while who why with within without would yet today yesterday morning afternoon evening overnight please
  abort aborted accept accepted access acknowledged acknowledgement acknowledgment ack nack nak action adapter address allowed already-exists
  application archive argument arrive arrived attempt attempting attempts authentication authorization available backlog bad batch
  blank block blocked body broken buffer business busy bytes category certificate change changed character characters charset class client
  closed closing code codes complete completed component condition config configuration configured conflict connect connected connecting
  connection connections constraint content control create created credentials data database datatype default deferred defined delete deleted
  deliver delivered delivery denied destination detail details detected device directory disable disabled disabling discard discarded
  discarding disconnected disconnecting disk dispatch document doctype down dropped duplicate element empty enabled encoding end ended
  endpoint entry exceeded exception exist exists expected expired fail failed failing fails failure fallback false feed file filename files
  filter filtered folder forbidden format forwarding found framing full function gateway handled handler handshake header headers host
  id identifier ignored ignoring inbound incorrect input instance interface internal invalid issue item job jobs journal lab laboratory
  last length license limit line listen listening load local locked log logged login longer lookup lost malformed many mapping match matched
  matching maximum memory message messages method mismatch missing name namespace network new next non-ok null number object ok open opened
  opening operation order orders outbound outcome output parse parsing path patient pending period permission pharmacy port previous problem
  process processed processing production property protocol proxy purged query queue queued quitting quota radiology re-connect reached
  reading reason receive received receiver receiving reconnect record records refused registered reject rejected remote replies reply
  reported request requested requests required resend resent reset resource response restart restarted result resulting results retries
  retry retrying retry-after return returned route routed router routing rule rules running schema seconds minutes hours segment segments
  send sender sending sent server service session setting settings size skipped skipping socket source space start started starting state
  status stop stopped stream structure stuck success successful suspend suspended suspending syntax system table target targets temporarily
  terminated terminating terminator time timed timeout transform transformation true try type unable unauthorized unavailable undefined
  unexpected unknown unprocessable unreachable unrecognised unrecognized unsupported update updated upstream user valid validation value
  values verification verify version waiting warehouse went write writing written wrong
  account amount answer answered article catalogue column currency date greater identical known less mandatory minimum must needs numeric
  permitted progress quantity repeated sequence supported temporary test timestamp total unique visit
  api ascii bp bpl dns dtl fhir ftp hl7 http https iris jdbc json ldap mllp mrn odbc sftp soap sql sqlcode ssl tcp ip tls url utf-8 x12 xml
  adt oru orm oml mdm dft maxlen replycodeactions failuretimeout retryinterval responsetimeout connecttimeout reconnectretry
  econnrefused econnreset etimedout enotfound ehostunreach enospc enoent eacces epipe
`)

/** Somebody's name when it has a capital. */
const LOWER_CASE = words('a an be can do field fields get got has in key keys no on read run s so the to via')

const OURS_OR_IRIS = /^(?:Ens|EnsLib)\.[A-Z][\w.]*$/
const MESSAGE_TYPE = /^[A-Z]{3}_[A-Z]\d\d$|^[AOSTRMPQV]\d\d$/

export const isPlainWord = (word: string): boolean =>
  LOWER_CASE.has(word) || (word.length < 100 && (ANY_CASE.has(word.toLowerCase()) || OURS_OR_IRIS.test(word) || MESSAGE_TYPE.test(word)))

const SYSTEM_ERRORS = 'UNDEFINED|SUBSCRIPT|MAXSTRING|MAXNUMBER|DIVIDE|SYNTAX|STORE|FILEFULL|DISKHARD|DATABASE|PROTECT|READ|WRITE|NOTOPEN|' +
  'ENDOFFILE|FRAMESTACK|FUNCTION|PARAMETER|COMMAND|LIST|NOROUTINE|NOLINE|INTERRUPT|DSCON|ZSOAP|THROW|ILLEGAL VALUE|INVALID OREF|NULL VALUE|' +
  'VALUE OUT OF RANGE|LICENSE LIMIT EXCEEDED|LOCK TABLE FULL|(?:CLASS|METHOD|PROPERTY) DOES NOT EXIST'
const ERROR_WORD = '(?:ERROR|ERREUR|FEHLER|ERRORE|ERRO|FOUT|ОШИБКА|ПОМИЛКА|エラー|错误|오류)'
const REPLY_ACTION = '(?::\\?[AER]|:[AC][AER]|:[_*~]|:[IT]\\?|E(?:#\\d{1,5})?|X)=[CWRSDF]{1,4}'
const ROW = '\\d{1,12}'

/** A number is readable only in a place where IRIS or HTTP puts one. */
const ENDING_IN_A_WORD = [
  '<Ens\\w{0,12}>Err[A-Za-z0-9]{1,60}',
  `${ERROR_WORD} ?#\\d{1,5}`,
  '#(?:500[125]|5809|5922|6059|608[45]|6097|6301|720[1-9])(?= ?:)',
  '%?\\w{1,60}\\+\\d{1,5}\\^%?\\w{1,60}(?:\\.\\w{1,60}){0,10}',
  '(?:[Ss]tatus(?: ?[Cc]ode)?(?:"?[:=] ?| )|HTTP(?:/\\d(?:\\.\\d)?)? )[1-5]\\d\\d',
  '[45]\\d\\d(?= (?:Bad|Unauthorized|Forbidden|Not Found|Conflict|Unprocessable|Too Many|Internal|Service|Gateway))',
  '[Rr][Ee][Tt][Rr][Yy]-[Aa][Ff][Tt][Ee][Rr]"?[:=]? ?"?(?:\\d{1,6}|[A-Z][a-z]{2}, \\d\\d [A-Z][a-z]{2} \\d{4} [\\d:]{8} GMT)',
  'SQLCODE[:= ]{1,3}<?-?\\d{1,3}',
  '(?:FailureTimeout of|within|timeout) -?\\d{1,5}(?= seconds| - )',
  '(?:timeout period|timeout|Read) ?\\(-?[\\d.]{1,7}(?=\\))',
  '(?:try #|ReconnectRetry value is |MAXLEN allowed of |TCP/IP port |(?:at|after) segment )\\d{1,7}',
  `Segment \\d{1,5}:'${SEGMENT_NAME}`,
  `(?:Resent |alert request ID=|(?:Suspending|forwarding) message )${ROW}`,
  `${ROW}@EnsLib\\.[\\w.]{1,60}(?: ?/ ?${ROW})?`,
  // In another language only the places stay the same.
  '[1-5]\\d\\d(?<=ErrHTTPStatus:\\D{0,200}...)',
  "'[AC][AER](?=')",
  '[CWRSDF]{1,3}(?= ?(?::\\s{0,3})?$)(?<=ReplyCodeActions[^|]{0,400})',
  'Action code [CWRSDF]{1,4}',
  'ReplyCodeActions \\d{1,3}(?:-\\d{1,3})?',
  `${REPLY_ACTION}(?:,${REPLY_ACTION}){0,30}`,
  `${SEGMENT_NAME}(?:\\(\\d{1,3}\\))?[:-]\\d{1,2}(?:\\.\\d{1,2}){0,2}`,
  '(?:MS[HA]|EVN|PID|PV[12]|NK1|AL1|DG1|IN1|GT1|OB[RX]|ORC|NTE|MRG|ERR)(?:grp)?',
  '2\\.[1-8](?:\\.[12])?:[A-Z]{3}(?:_[A-Z]\\d\\d)?',
  'No(?= (?:production|response|reply|route|rule|such|space|schema) )',
  'TCP Read',
  'The(?= [a-z])'
]

/** The source of a pattern for the parts of IRIS's messages that hold a code or a number. It has no capturing group. */
export const SHAPES = `<(?:${SYSTEM_ERRORS})>|(?:${ENDING_IN_A_WORD.join('|')})${WORD_END}`
