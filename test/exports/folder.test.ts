import { appendFileSync, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import t from 'tap'
import { expireCache } from '../../production/read/exports/cache.ts'
import { escapeCell, unescapeCell } from '../../production/read/exports/cells.ts'
import { openTable } from '../../production/read/exports/table-file.ts'
import { parseTime } from '../../production/read/exports/times.ts'
import { startIncident } from '../read/site.ts'
import { csv, displayed, exportsOf, folderOf, investigateFolder, newFolder, portalText, withTimes } from './folder.ts'

const { site, sessionId } = await startIncident(t, 'content_refused')
const clean = exportsOf(site, rows => csv(rows))
const headers = site.rows('SELECT * FROM "Ens.MessageHeader"')
const read = (files, options = {}) => investigateFolder(folderOf({ ...clean, ...files }), sessionId, options)

t.test('a missing table is named with SQL that exports it, and is a gap', async t => {
  const { missing, causes, evidence } = await investigateFolder(folderOf({ 'anything.txt': clean['headers.csv'] }), sessionId)
  t.strictSame(missing.map(each => each.table).slice(0, 4), ['Ens_Util.Log', 'Ens_Rule.Log', 'EnsLib_HL7.Message', 'Site.Order'])
  t.match(missing[0].sql, /^SELECT ID, .* FROM Ens_Util\.Log WHERE TimeLogged >= /)
  t.strictSame([causes, evidence.session.logs], [[], { rows: [], gap: 'unavailable' }])
  await t.rejects(investigateFolder(folderOf({ 'log.csv': clean['log.csv'] }), sessionId), /no export of Ens.MessageHeader.*SELECT ID/)
})

t.test('rows that an export left out never read as things that did not happen', async t => {
  const logs = site.rows('SELECT * FROM "Ens_Util.Log"')
  const early = await read({ 'log.csv': csv(logs.filter(row => row.SessionId !== sessionId).slice(1, 2).concat({ ...logs[0], ID: 99 })) })
  t.notMatch(early.causes, ['content_refused'])
  t.ok(early.evidence.session.logs.gap)
  // Without the request to the laboratory, the router seems to have sent nothing.
  const filtered = await read({ 'headers.csv': csv(headers.filter(row => row.TargetConfigName !== 'To_Lab')) })
  t.strictSame([filtered.causes, filtered.evidence.session.headers.gap], [[], 'cut'])
})

t.test('a damaged file is refused with its name and the cause', async t => {
  const first = change => csv([{ ...headers[0], ...change }, ...headers.slice(1)])
  const damaged = [
    [first({ ID: '1.23457E+11' }), /line 2: ID .* not a whole number/],
    [first({ TimeCreated: '00:01.2' }), /line 2: TimeCreated .* not a date/],
    [first({ Status: 'Terminé' }), /line 2: Status .* Logical mode/],
    [csv(headers.map(({ SessionId, ...row }) => row)), /no column SessionId/],
    [clean['headers.csv'].slice(0, -60), /line \d+: .* values under/],
    [`${clean['headers.csv']}99,"never closed`, /quote is never closed/],
    [portalText(headers).replace(/\r\n[^\r]*/, ''), /counted \d+ rows, but the file holds/],
    [Buffer.from(first({ Description: 'é' }), 'latin1'), /not UTF-8/]
  ]
  for (const [text, message] of damaged) {
    await t.rejects(read({ 'headers.csv': text }), { name: 'InputError', message: new RegExp(`headers.csv.*${message.source}`) })
  }
  await t.rejects(read({ 'headers.csv': clean['headers.csv'].split('\n')[0] }), /has no rows/)
  await t.rejects(read({ 'other.csv': csv(headers.map(row => ({ ...row, SessionId: 77 }))) }), /different rows with the ID/)
  await t.rejects(read({ 'old.cls': clean['rule.cls'].replace('Inpatients', 'Old') }), /define Site.Rule differently/)
})

t.test('a date or zone in doubt is asked about, never guessed', async t => {
  const spell = time => `03/04/2026 ${time.toISOString().slice(11, 23)}`
  const vague = exportsOf(site, rows => csv(withTimes(rows, spell)))
  await t.rejects(read(vague), /day first or month first.*--date-order/)
  t.match((await read(vague, { dateOrder: 'day-first', timeZone: 'UTC' })).evidence.session.headers.rows[0].created, /^2026-04-03/)
  const mixed = { 'log.csv': csv(displayed(site.rows('SELECT * FROM "Ens_Util.Log"'), 'log')) }
  await t.rejects(read(mixed, { timeZone: 'Asia/Tokyo' }), /do not agree .* Asia\/Tokyo/)
  await t.rejects(read({}, { timeZone: 'Rome' }), /not a time zone/)
})

t.test('files that are not used are named', async t => {
  const { notes, causes } = await read({ 'book.xlsx': Buffer.from('PK\x03\x04\0\0'), 'again.csv': clean['headers.csv'] })
  t.match(notes.join(), /not used: .*book\.xlsx/)
  t.equal(causes[0], 'content_refused', 'and a table that is there twice counts once')
})

t.test('a folder is read again only when it has changed', async t => {
  const [directory, cacheDirectory] = [folderOf(clean), newFolder()]
  const cached = async () => {
    await investigateFolder(directory, sessionId, { cacheDirectory })
    return readdirSync(cacheDirectory).map(name => statSync(join(cacheDirectory, name))).map(({ mtimeMs, mode }) => [mtimeMs, mode & 0o777])
  }
  const first = await cached()
  t.equal(first[0][1], 0o600)
  t.strictSame(await cached(), first)
  appendFileSync(join(directory, 'log.csv'), '\n')
  const later = await cached()
  t.notSame(later, first)
  t.equal(later.length, 1, 'and the stale copy is gone')
  await expireCache(cacheDirectory, '2001-01-01T00:00:00Z')
  t.equal(readdirSync(cacheDirectory).length, 1)
  await expireCache(cacheDirectory, '2999-01-01T00:00:00Z')
  t.strictSame(readdirSync(cacheDirectory), [], 'as is one past its retention')
})

t.test('a large folder is read on another thread, with progress, and refused in the same words', async t => {
  const wide = Array.from({ length: 1200 }, (_, index) => ({ ID: 1000 + index, OrderId: `O${index}`, Note: 'x'.repeat(10_000) }))
  const lines = []
  t.equal((await read({ 'Order-more.csv': csv(wide) }, { onProgress: line => lines.push(line) })).causes[0], 'content_refused')
  t.ok(lines.includes('Indexing the exports'))
  await t.rejects(read({ 'Order-more.csv': `${csv(wide)}1,2` }), { name: 'InputError', message: /line 1202/ })
})

t.test('any text survives a table, and any time its spelling', async t => {
  const cell = fc.string({ unit: fc.constantFrom(...'ab1 ,;\t\n\r"\'=+é|') })
  await fc.assert(fc.asyncProperty(fc.array(cell, { minLength: 1 }), fc.constantFrom(',', ';', '\t'), async (texts, delimiter) => {
    const rows = texts.map((text, index) => ({ ID: index + 1, Text: escapeCell(text) }))
    const table = await openTable(join(folderOf({ table: csv(rows, { delimiter }) }), 'table'), columns => columns.join() === 'ID,Text')
    const back = await Array.fromAsync(table.rows(), row => unescapeCell(row.cells[1]))
    return JSON.stringify(back) === JSON.stringify(texts) && rows.every(row => !/^\s*[=+]/.test(row.Text))
  }), { seed: 1, numRuns: 60 })
  fc.assert(fc.property(fc.integer({ min: 1e9, max: 2e9 }), seconds => {
    const spelled = locale => parseTime(new Date(seconds * 1000).toLocaleString(locale, { timeZone: 'UTC' }))
    return [spelled('en-US').monthFirstMs, ...['en-GB', 'de-DE', 'sv-SE', 'it-IT'].map(each => spelled(each).dayFirstMs)].every(ms => ms === seconds * 1000)
  }), { seed: 1 })
  t.pass('both properties hold')
})
