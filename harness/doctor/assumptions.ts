import { isOn } from '../../production/model/definitions/xml.ts'
import { readError } from '../../production/model/errors.ts'
import { AtelierFault } from '../../production/read/atelier-fault.ts'
import { RAW_CONTENT_MAX } from '../../production/read/bodies.ts'
import { count, flag, guardedText, optionalId, shifted, text } from '../../production/read/cells.ts'
import type { Row, Statement } from '../../production/read/database.ts'
import * as sql from '../../production/read/statements.ts'
import { tried, type DoctorCheck, type Result } from './check.ts'
import type { Live } from './server.ts'

const SAMPLE_ROWS = 200
const SLOW_MS = 2000
const HOUR_MS = 3_600_000

/** Tries, by reading only, each thing that the connector takes for granted and that no document promises. */
export async function checkAssumptions (source: Live): Promise<DoctorCheck[]> {
  const statements = await readerStatements(source)
  return [
    await tried('Empty values', () => emptyValues(source)),
    await tried('Text', () => textSurvives(source)),
    await tried('Statements', () => statementsRun(source, statements)),
    await tried('Error texts', () => errorTexts(source), 'warning'),
    await tried('Lists', () => lists(source)),
    await tried('Credentials', () => credentials(source)),
    await tried('Settings', () => settingsAgree(source)),
    await tried('Long HL7 messages', () => longMessages(source)),
    await tried('Query plans', () => queryPlans(source, statements)),
    { name: 'Recompiled rules', status: 'untried', detail: 'Only a write can show that a router uses a new rule at once.' },
    { name: 'Export files', status: 'untried', detail: 'Export a table from the Management Portal, and run "isaiah doctor --from DIR".' }
  ]
}

/** Without a `needed` one no session can be read. An `optional` table is absent where HL7 or the archive is not in use. */
interface Trial { name: string, statement: Statement, use?: 'needed' | 'optional' }

async function readerStatements (source: Live): Promise<Trial[]> {
  const to = await source.now()
  const [window, limit] = [{ from: shifted(to, -HOUR_MS), to }, 1]
  const item = (await source.definitions([])).productions[0]?.items[0]?.name ?? 'None'
  return [
    { name: 'Ens.MessageHeader by session', statement: sql.selectHeaders({ sessionIds: [1], limit }), use: 'needed' },
    { name: 'Ens.MessageHeader by time', statement: sql.selectHeaders({ window, targets: [item], limit }), use: 'needed' },
    { name: 'Ens.MessageHeader by body', statement: sql.selectHeaders({ bodyIds: ['1'], limit }), use: 'needed' },
    { name: 'Ens_Util.Log', statement: sql.selectLogs({ window, sessionIds: [1], limit }), use: 'needed' },
    { name: 'Ens_Rule.Log', statement: sql.selectRuleLogs({ sessionIds: [1], limit }) },
    { name: 'the oldest rows', statement: sql.selectOldest(['headers', 'logs']) },
    { name: 'EnsLib_HL7.Message', statement: sql.selectHl7(['0']), use: 'optional' },
    { name: 'EnsLib_HL7.SearchTable', statement: sql.selectIndexed([1], ['isaiah'], limit), use: 'optional' },
    { name: 'Ens_Config.SearchTableProp', statement: sql.SEARCH_FIELDS },
    { name: 'Ens.StringContainer', statement: sql.selectStrings(['0']) },
    { name: 'Ens.StreamContainer', statement: sql.selectStreams(['0']) },
    { name: '%Dictionary.CompiledClass', statement: sql.selectClassTable('Ens.Request') },
    { name: 'Ens_Util.LookupTable', statement: sql.selectLookup('isaiah') },
    { name: 'Ens_Config.DefaultSettings', statement: sql.DEFAULT_SETTINGS },
    { name: 'Ens_Config.Production_ProductionStatus', statement: sql.PRODUCTION_STATUS },
    { name: 'Ens_Util.Statistics_EnumerateHostStatus', statement: sql.HOST_STATUS },
    { name: 'Ens_Util.Statistics_EnumerateJobStatus', statement: sql.selectJobs(item) },
    { name: 'Ens.Queue_EnumerateItem', statement: sql.selectQueueHead(item) }
  ]
}

/** A statement that the server refuses gives its SQLCODE, and never its words, which may quote data. */
async function ask ({ atelier }: Live, query: string, parameters: Statement['parameters'] = []): Promise<Row[] | number> {
  try {
    return await atelier.query(query, parameters)
  } catch (error) {
    if (error instanceof AtelierFault && error.code === 'sql_failed') return error.sqlCode ?? 0
    throw error
  }
}

const refused = (code: number): Result => ['untried', `The server did not run the trial (SQLCODE ${code}).`]

async function emptyValues (source: Live): Promise<Result> {
  const rows = await ask(source, 'SELECT CAST(NULL AS INTEGER) AS NoNumber, CAST(NULL AS BIT) AS NoFlag, \'\' AS NoText')
  if (typeof rows === 'number') return refused(rows)
  const { NoNumber, NoFlag, NoText } = rows[0] ?? {}
  const seen = `A NULL number arrives as ${JSON.stringify(NoNumber)}, and a NULL flag as ${JSON.stringify(NoFlag)}`
  return optionalId(NoNumber) === null && !flag(NoFlag) && text(NoText) === '' ? ['ok', `${seen}.`] : ['failed', `${seen}: isaiah would misread them.`]
}

async function textSurvives (source: Live): Promise<Result> {
  const sample = '{"a": 1.0, "b": "é"}\r'
  const rows = await ask(source, 'SELECT \'~\' || ? AS Sample', [sample])
  if (typeof rows === 'number') return refused(rows)
  return guardedText(rows[0]?.Sample) === sample
    ? ['ok', 'JSON, accents and segment ends arrive unchanged.']
    : ['failed', 'Text is changed on its way, so bodies cannot be trusted. Check the web gateway\'s character set.']
}

async function statementsRun (source: Live, trials: Trial[]): Promise<Result> {
  const faults: Array<{ trial: Trial, fault: string, fatal: boolean }> = []
  let slowestMs = 0
  for (const trial of trials) {
    const startMs = performance.now()
    const rows = await ask(source, trial.statement.sql, trial.statement.parameters)
    const tookMs = Math.round(performance.now() - startMs)
    slowestMs = Math.max(slowestMs, tookMs)
    if (typeof rows !== 'number') {
      if (tookMs > SLOW_MS) faults.push({ trial, fault: `took ${tookMs} ms`, fatal: false })
    } else if (rows !== -30 || trial.use !== 'optional') {
      faults.push({ trial, fault: rows === -99 ? 'is denied' : `failed with SQLCODE ${rows}`, fatal: trial.use === 'needed' })
    }
  }
  if (faults.length === 0) return ['ok', `This account can run all ${trials.length} kinds of read; the slowest took ${slowestMs} ms.`]
  const listed = faults.map(({ trial, fault }) => `${trial.name} ${fault}`).join('; ')
  return [faults.some(each => each.fatal) ? 'failed' : 'warning', `${listed}. What cannot be read makes findings inconclusive.`]
}

async function errorTexts (source: Live): Promise<Result> {
  const failed = await source.headers({ statuses: ['error'], newestFirst: true, limit: 20 })
  const { rows } = await source.headers({ sessionIds: failed.rows.map(header => header.sessionId), limit: SAMPLE_ROWS })
  const errors = rows.filter(header => header.isError)
  const garbled = errors.filter(header => readError(header.errorText).codes.length === 0).length +
    rows.filter(header => !header.isError && header.errorText !== '').length
  if (garbled > 0) return ['warning', `${garbled} of ${rows.length} recent statuses do not arrive as text with an error code.`]
  return errors.length > 0 ? ['ok', `${errors.length} recent error statuses arrive as text.`] : ['untried', 'No error response is on record.']
}

async function lists (source: Live): Promise<Result> {
  const rows = await ask(source, 'SELECT $LISTTOSTRING($LISTBUILD(\'a\', \'b\')) AS Joined')
  if (typeof rows === 'number') return refused(rows)
  return text(rows[0]?.Joined) === 'a,b' ? ['ok', 'A $LIST can be read as text.'] : ['warning', 'A $LIST cannot be read as text.']
}

async function credentials (source: Live): Promise<Result> {
  const rows = await ask(source, 'SELECT COUNT(*) AS Total FROM Ens_Config.Credentials')
  if (rows === -99) return ['ok', 'The server checks SQL privileges, and denies this account the table of credentials.']
  if (typeof rows === 'number') return refused(rows)
  return ['warning', 'This account can query the table of credentials. isaiah never selects the password, not even to try; make sure ' +
    'that the account has no right on the secondary database, and no WRITE on any.']
}

/** The settings are read from the class, because the table holds them as nested binary lists. The two can differ until a compile. */
async function settingsAgree (source: Live): Promise<Result> {
  const { productions: [production] } = await source.definitions([])
  const rows = await ask(source, 'SELECT %EXACT(Name) AS Name, Enabled FROM Ens_Config.Item WHERE Production = ?', [production?.name ?? ''])
  if (typeof rows === 'number') return refused(rows)
  const inTable = new Set(rows.map(row => `${text(row.Name)} (${isOn(text(row.Enabled)) ? 'enabled' : 'disabled'})`))
  const inClass = new Set(production?.items.map(item => `${item.name} (${item.enabled ? 'enabled' : 'disabled'})`))
  const differing = [...inTable.symmetricDifference(inClass)]
  if (differing.length === 0) return ['ok', 'The production class, which settings are read from, lists the items that the server has.']
  return ['warning', `The production class, which settings are read from, and the server differ on ${differing.slice(0, 10).join(', ')}.`]
}

async function longMessages (source: Live): Promise<Result> {
  const rows = await ask(source, `SELECT TOP ${SAMPLE_ROWS} FullSize, CHAR_LENGTH(RawContent) AS Held FROM EnsLib_HL7.Message ORDER BY ID DESC`)
  if (typeof rows === 'number') return refused(rows)
  const longest = rows.toSorted((a, b) => count(b.FullSize) - count(a.FullSize))[0]
  const [size, held] = [count(longest?.FullSize), count(longest?.Held)]
  if (size <= RAW_CONTENT_MAX) return ['untried', `None of the newest ${rows.length} is over ${RAW_CONTENT_MAX} characters.`]
  return [held < RAW_CONTENT_MAX ? 'warning' : 'ok', `SQL gives ${held} characters of a message of ${size}. A cut one is marked as such.`]
}

async function queryPlans (source: Live, trials: Trial[]): Promise<Result> {
  const scanning: string[] = []
  const needed = trials.filter(trial => trial.use === 'needed')
  for (const { name, statement } of needed) {
    const rows = await ask(source, `EXPLAIN ${statement.sql}`, statement.parameters)
    if (typeof rows === 'number') return refused(rows)
    const plan = text(rows[0]?.Plan).replace(/\s+/g, ' ')
    if (!/master map|index map|bitmap/i.test(plan)) return ['untried', 'The server\'s plans are in a form that isaiah cannot read.']
    if (/(master map|extent bitmap) \S+, looping on ID\d?\./i.test(plan)) scanning.push(name)
  }
  if (scanning.length === 0) return ['ok', `None of the ${needed.length} main reads goes through a whole table.`]
  return ['warning', `The server would read the whole table for: ${scanning.join(', ')}. Run TUNE TABLE on it, and check its indexes.`]
}
