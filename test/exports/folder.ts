import { mkdtempSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { stringify } from 'csv-stringify/sync'
import { openExports } from '../../production/read/exports/open.ts'
import { gather } from '../../production/read/gather.ts'
import { survey } from '../../verifier/survey.ts'
import { intent } from '../read/site.ts'
import { temporaryHome } from '../support/home.ts'

const scratch = temporaryHome()
export const newFolder = () => mkdtempSync(join(scratch, 'folder-'))

export function folderOf (files) {
  const directory = newFolder()
  for (const [name, text] of Object.entries(files)) writeFileSync(join(directory, name), text)
  return directory
}

/** What the checks investigator makes of one session of a folder. */
export async function investigateFolder (directory, sessionId, options = {}) {
  const { source, receipts, missing, notes } = await openExports(directory, { cacheDirectory: newFolder(), ...options })
  try {
    const evidence = await gather(source, { sessionId, id: null, window: null }, { intent, receipts })
    return { evidence, missing, notes, causes: survey(evidence).holding.map(finding => finding.cause) }
  } finally {
    await source.close()
  }
}

const TABLES = { headers: 'Ens.MessageHeader', log: 'Ens_Util.Log', rules: 'Ens_Rule.Log', hl7: 'EnsLib_HL7.Message', Order: 'Site.Order' }
const HOSTS = ['Unknown', 'BusinessService', 'BusinessProcess', 'BusinessOperation']
const WORDS = {
  headers: {
    Type: ['', 'Request', 'Response'],
    Status: ['', 'Created', 'Queued', 'Delivered', 'Discarded', 'Suspended', 'Deferred', 'Aborted', 'Error', 'Completed'],
    SourceBusinessType: HOSTS,
    TargetBusinessType: HOSTS
  },
  log: { Type: ['', 'Assert', 'Error', 'Warning', 'Info', 'Trace', 'Alert'] }
}

const isTime = (column, cell) => column.startsWith('Time') && cell
const changed = (rows, change) => rows.map(row =>
  Object.fromEntries(Object.entries(row).map(([column, cell]) => [column, change(column, cell)])))
const timeOf = (cell, hours = 0) => new Date(Date.parse(`${cell.replace(' ', 'T')}Z`) + hours * 3_600_000)

/** Display mode: enumerations as words, and times on the server's clock, which is an hour ahead. */
export const displayed = (rows, table) => changed(rows, (column, cell) =>
  isTime(column, cell) ? timeOf(cell, 1).toISOString().slice(0, -1).replace('T', ' ') : WORDS[table]?.[column]?.[cell] ?? cell)

export const withTimes = (rows, spell) => changed(rows, (column, cell) => isTime(column, cell) ? spell(timeOf(cell)) : cell)

const portalLines = rows => rows.map(row =>
  Object.values(row).map(cell => /[\t\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell ?? '').join('\t') + '\r\n').join('')

export const portalCsv = rows => `--ROW(${Object.keys(rows[0]).map(name => `${name} NUMERIC(18,0)`)})\r\n${portalLines(rows)}`
export const portalText = rows => `${portalLines([Object.keys(rows[0]), ...rows])}\r\n${rows.length} Rows(s) Affected\r\n`
export const csv = (rows, options = {}) => stringify(rows, { header: true, quoted_match: /[\r\n]/, ...options })

/** The sandbox's own tables as `write` spells them, and its classes. */
export function exportsOf (site, write) {
  const tables = Object.entries(TABLES).map(([name, table]) => [name, site.rows(`SELECT * FROM "${table}"`)]).filter(([, rows]) => rows.length > 0)
  return {
    ...Object.fromEntries(tables.map(([name, rows]) => [`${name}.csv`, write(rows, name)])),
    'production.cls': site.document('Site.Production.cls'),
    'rule.cls': site.document('Site.Rule.cls')
  }
}
