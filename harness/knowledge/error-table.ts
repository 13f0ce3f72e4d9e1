import type { CauseId } from '../../verifier/types.ts'

type Row = [code: string, meaning: string, next: string, ...causes: CauseId[]]

const INNER = 'Read the error inside it, which names the fault.'
const ASK = 'Ask the destination whether it holds the message before any resend.'
const NETWORK = 'Check the address and whether the receiver is listening. Queued messages will go by themselves.'
const ADMINISTRATOR = 'Call the IRIS administrator, and save the evidence before anything is purged.'
const MEND_CODE = 'Mend the code at the place named, try it on a copy, then resend to the missed target only.'
const OWNER = 'Give the receiver\'s reason to the owner of the data. The same body will be refused again.'
const FRAMING = 'Agree one framing with the other side. If it was a reply, the message itself may have arrived.'
const RENEW = 'Have the owner renew the credentials, then try one message. Repeated tries can lock the account.'

const PRODUCTION: Row[] = [
  ['<Ens>ErrFailureTimeout', 'The operation retried until its FailureTimeout ran out. Any of those tries may have arrived.', INNER,
    'destination_unreachable', 'destination_busy', 'outcome_unknown'],
  ['<Ens>ErrHTTPStatus', 'The HTTP server answered with a status other than success.', 'Look up the status number in the same row.',
    'content_refused', 'credentials_refused', 'destination_busy'],
  ['<Ens>ErrOutConnectExpired', 'No connection was made within ConnectTimeout, so this try wrote nothing.', NETWORK, 'destination_unreachable'],
  ['<Ens>ErrOutConnectFailed', 'The adapter could not connect.', INNER, 'destination_unreachable', 'credentials_refused'],
  ['<Ens>ErrOutConnectionLost', 'An open outbound connection broke, perhaps after the message was written.', ASK, 'dead_connection', 'outcome_unknown'],
  ['<Ens>ErrInConnectionLost', 'A sender\'s connection broke, perhaps in the middle of a message.',
    'Compare the sender\'s transmission log with what came in.', 'intake_error'],
  ['<Ens>ErrTCPReadTimeoutExpired', 'Nothing was read from the connection in time.', ASK, 'outcome_unknown'],
  ['<Ens>ErrTCPTerminatedReadTimeoutExpired', 'The end mark of a reply did not come in time. With no data received, no ACK came; with data, the framing differs.',
    ASK, 'outcome_unknown', 'framing_mismatch'],
  ['<Ens>ErrTCPListen', 'A service could not open its port, so no sender can reach it.',
    'Find the process or second item that holds the port.', 'never_received', 'wrong_setting'],
  ['<Ens>ErrFTPConnectFailed', 'The FTP server could not be reached or refused the login.', 'Read the FTP code in the row: 530 is a refused login.',
    'destination_unreachable', 'credentials_refused'],
  ['<Ens>ErrBusinessDispatchNameNotRegistered', 'A message was addressed to a name that no running item has.',
    'Compare the name with the production\'s items, letter for letter.', 'unknown_target', 'item_disabled'],
  ['<Ens>ErrBPTerminated', 'A business process ended because of an error, often one from an item that it called.', INNER, 'code_error'],
  ['<Ens>ErrException', 'ObjectScript code raised an exception. The name in angle brackets says which.', MEND_CODE, 'code_error', 'resource_exhausted'],
  ['<Ens>ErrSuspending', 'The message was set aside as Suspended, and the queue moved on without it.', INNER, 'content_refused'],
  ['<Ens>ErrRequestNotHandled', 'The item has no handler for this class of message.',
    'Check the operation\'s message map, and whether a transformation was skipped.', 'code_error'],
  ['<Ens>ErrNoCredentials', 'The credentials entry that the item names does not exist in this namespace.',
    'Create the entry, or correct the Credentials setting.', 'credentials_refused', 'wrong_setting'],
  ['<Ens>ErrProductionSettingInvalid', 'A setting of an item is not one that its class accepts.',
    'Correct or remove the setting that the row names.', 'wrong_setting'],
  ['<Ens>ErrConfigDisabled', 'The item is switched off.', 'Learn who disabled it, and why, before enabling it.', 'item_disabled'],
  ['<Ens>ErrProductionNotRunning', 'No production is running in this namespace.', 'Learn why it stopped before starting it.', 'item_disabled'],
  ['<Ens>ErrJobNotStopped', 'A job did not stop within the time allowed.',
    'See which message it holds before forcing it: that message\'s outcome will be unknown.', 'job_hung'],
  ['<Ens>ErrGeneral', 'A catch-all, used for HL7 reply actions, router failures and a site\'s own errors.', INNER,
    'content_refused', 'code_error', 'schema_mismatch'],
  ['<EnsEDIHL7>ErrStartBlock', 'A message or reply did not begin with the start mark that the Framing setting expects.', FRAMING, 'framing_mismatch'],
  ['<EnsEDIHL7>ErrEndBlock', 'A message or reply did not finish with the end mark that the Framing setting expects.', FRAMING, 'framing_mismatch'],
  ['<EnsEDI>ErrMapSegUnrecog', 'A segment stands where the schema allows none of that name. Paths after it may read as empty.',
    'Extend a custom schema, or have the sender mend the message.', 'schema_mismatch'],
  ['<EnsEDI>ErrMapRequired', 'A segment or group that the schema requires is missing.',
    'Check the document type, then ask the sender or relax a custom schema.', 'schema_mismatch'],
  ['<EnsEDI>ErrMapDocType', 'No schema structure is defined for the message\'s document type.',
    'Check the service\'s MessageSchemaCategory against MSH-9.', 'schema_mismatch']
]

const SYSTEM: Row[] = [
  ['#5001', 'An error whose text the site\'s own code wrote.', 'Search the site\'s classes for that text.', 'code_error'],
  ['#5002', 'An ObjectScript error, returned as a status.', MEND_CODE, 'code_error', 'resource_exhausted'],
  ['#5005', 'A file could not be opened.', 'Check the path, the rights of the IRIS user, and whether another program holds or moved the file.',
    'intake_error'],
  ['#5540', 'An SQL statement failed. The SQLCODE in the row says how.', 'SQLCODE -30 is a missing table, and -99 a missing privilege.', 'code_error'],
  ['#5809', 'A stored object was not found. For a message body, it has usually been purged.', 'Ask the sender to send it again.'],
  ['#5922', 'An HTTP request was sent and no response came in time.', ASK, 'outcome_unknown'],
  ['#6059', 'A TCP connection to the server could not be opened, so this try wrote nothing.', NETWORK, 'destination_unreachable'],
  ['#6085', 'Writing through the TLS configuration failed, usually in the handshake.',
    'Check the dates and chain of both sides\' certificates.', 'credentials_refused'],
  ['#6097', 'The TCP connection failed while it was in use.', ASK, 'outcome_unknown', 'dead_connection'],
  ['#6156', 'The server\'s certificate does not name the host that was asked for.', 'Use the name in the certificate, or have it reissued.',
    'credentials_refused'],
  ['#7201', 'A value is longer than its property\'s MAXLEN.', 'Lengthen the property. Cutting the value loses data silently.', 'code_error'],
  ['<UNDEFINED>', 'Code read a variable that has no value.', MEND_CODE, 'code_error'],
  ['<INVALID OREF>', 'Code used an object that is not there, often an optional part of the message.', MEND_CODE, 'code_error'],
  ['<SUBSCRIPT>', 'Code used an empty or overlong subscript, often an empty field as a key.', MEND_CODE, 'code_error'],
  ['<MAXSTRING>', 'A string grew past the limit, often an embedded document.', 'Handle that field as a stream.', 'code_error'],
  ['<DIVIDE>', 'Code divided by zero. An empty field counts as zero.', MEND_CODE, 'code_error'],
  ['<ILLEGAL VALUE>', 'A function was given a value that it cannot take, often a date in another form.', MEND_CODE, 'code_error'],
  ['<CLASS DOES NOT EXIST>', 'Code named a class that is not compiled in this namespace.', 'Deploy and compile the class.', 'code_error'],
  ['<METHOD DOES NOT EXIST>', 'Code called a method that the object lacks.', 'Check the class of the message that arrived.', 'code_error'],
  ['<PROPERTY DOES NOT EXIST>', 'Code used a property that the object lacks.', 'Check the class of the message that arrived.', 'code_error'],
  ['<PROTECT>', 'The job may not read or write that database.', 'Check its roles, and whether the database is mounted read-only.', 'code_error'],
  ['<STORE>', 'A job ran out of memory. On one item it is that item\'s code; on several, the system.', MEND_CODE, 'code_error', 'resource_exhausted'],
  ['<FILEFULL>', 'A database cannot grow: it has reached its limit, or the disk is full.', ADMINISTRATOR, 'resource_exhausted'],
  ['<DISKHARD>', 'A disk could not be read or written.', ADMINISTRATOR, 'resource_exhausted'],
  ['<LICENSE LIMIT EXCEEDED>', 'No licence unit was free for another job or connection.', ADMINISTRATOR, 'resource_exhausted']
]

const REPLIES: Row[] = [
  ['HTTP 400', 'The receiver could not understand the request.', OWNER, 'content_refused'],
  ['HTTP 401', 'The receiver did not accept the credentials; a token may have expired.', RENEW, 'credentials_refused'],
  ['HTTP 403', 'The account is known, and may not do this.', RENEW, 'credentials_refused'],
  ['HTTP 404', 'The receiver knows no such path, or no such record as the message refers to.',
    'If every message fails, check the URL. If only this one, ask the owner of the data.', 'content_refused', 'wrong_setting'],
  ['HTTP 407', 'A proxy on the way wants credentials.', RENEW, 'credentials_refused'],
  ['HTTP 408', 'The server stopped waiting for the request.', ASK, 'outcome_unknown'],
  ['HTTP 409', 'The request conflicts with what the receiver holds. It may hold this very message already.',
    'Compare its copy with ours before discarding or correcting anything.', 'content_refused', 'sender_duplicate'],
  ['HTTP 413', 'The body is larger than the receiver or a proxy allows.', 'Have the limit raised, or send it in parts.', 'content_refused'],
  ['HTTP 415', 'The receiver does not take this content type.', 'Check the operation\'s Content-Type.', 'content_refused'],
  ['HTTP 422', 'The receiver understood the request and refused a value in it.', OWNER, 'content_refused'],
  ['HTTP 429', 'The receiver wants fewer requests, and did not take this one.', 'Retry no earlier than Retry-After, at a lower rate.', 'destination_busy'],
  ['HTTP 500', 'The receiver failed while handling the request, perhaps after storing it.', ASK, 'outcome_unknown'],
  ['HTTP 502', 'A gateway got no good answer from the system behind it, which may still have taken the message.', ASK, 'destination_busy'],
  ['HTTP 503', 'The receiver is unavailable, and did not take the message.', 'Retry no earlier than Retry-After.', 'destination_busy'],
  ['HTTP 504', 'A gateway stopped waiting for the system behind it, which may still have taken the message.', ASK, 'destination_busy'],
  ['ACK AA', 'Application accept: the receiver processed the message named in MSA-2.', 'Check that MSA-2 is the MSH-10 that was sent.',
    'no_fault', 'ack_mismatch'],
  ['ACK AE', 'Application error: the receiver found a fault in the content. By default IRIS suspends the message.', OWNER, 'content_refused'],
  ['ACK AR', 'Application reject: a header field was not acceptable, or the receiver could not process anything. By default IRIS retries, then fails.',
    'Check MSH-9, MSH-11 and MSH-12, and whether the receiver is up.', 'content_refused', 'queue_blocked'],
  ['ACK CA', 'Commit accept: the receiver stored the message and has not yet processed it.', 'Look for the later application ACK.',
    'refused_after_accept'],
  ['ACK CE', 'Commit error: the receiver could not store the message.', OWNER, 'content_refused'],
  ['ACK CR', 'Commit reject: the receiver does not take this type, version or processing id.', 'Check MSH-9, MSH-11 and MSH-12.', 'content_refused']
]

export const CODE_TABLE: Row[] = [...PRODUCTION, ...SYSTEM, ...REPLIES]
