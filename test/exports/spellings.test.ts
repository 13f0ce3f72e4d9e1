import t from 'tap'
import { shapeOf } from '../../production/read/exports/shapes.ts'
import { startIncident } from '../read/site.ts'
import { csv, displayed, exportsOf, folderOf, investigateFolder, portalCsv, portalText, withTimes } from './folder.ts'

const eventLog = rows => rows.map(({ ID, Type, TimeLogged, SessionId, Job, ConfigName, Text, SourceClass, SourceMethod }) =>
  ({ ID, Type, TimeLogged, Session: SessionId, Job, Source: ConfigName, Text, Class: SourceClass, Method: SourceMethod, Stack: '$lb("a","b")' }))
const local = (locale, options = {}) => time => time.toLocaleString(locale, { timeZone: 'UTC', ...options })

const SPELLINGS = {
  'clean CSV': rows => csv(rows),
  'Portal "csv", logical mode': portalCsv,
  'Portal "txt", display mode': (rows, table) => portalText(displayed(rows, table)),
  'logical tables beside the Event Log\'s export': (rows, table) => portalCsv(table === 'log' ? eventLog(displayed(rows, table)) : rows),
  'a German spreadsheet': rows => `Export vom Freitag;;\r\n;;\r\n${csv(withTimes(rows, local('de-DE')), { delimiter: ';', record_delimiter: '\r\n' })};;;\r\n`,
  'an American spreadsheet': rows => csv(withTimes(rows, local('en-US')), { bom: true }),
  'columns reversed, and a separator after each row': rows =>
    csv(rows.map(row => ({ ...Object.fromEntries(Object.entries(row).reverse()), '': '' }))),
  'times without seconds': rows => csv(withTimes(rows, local('en-GB', { dateStyle: 'short', timeStyle: 'short' }))),
  'times as serial numbers': rows => csv(withTimes(rows, time => (time / 86_400_000 + 25_569).toFixed(10))),
  'newest first, in capitals, with segments on lines of their own': rows =>
    csv(rows.toReversed()).replace(/^.*/, heading => heading.toUpperCase()).replaceAll('\r', '\n')
}

for (const cause of ['rule_mismatch', 'content_refused', 'destination_unreachable', 'destination_busy', 'sender_duplicate']) {
  t.test(`${cause} is found however its tables are spelled`, async t => {
    const { site, sessionId, evidence } = await startIncident(t, cause)
    const live = await evidence(sessionId)
    for (const [name, write] of Object.entries(SPELLINGS)) {
      const read = await investigateFolder(folderOf(exportsOf(site, write)), sessionId, name.includes('txt') ? { timeZone: 'Europe/Rome' } : {})
      t.equal(read.causes[0], cause, name)
      const minutes = ({ session }) => [...session.headers.rows, ...session.logs.rows].map(row => (row.created ?? row.time).slice(0, 16))
      t.strictSame(minutes(read.evidence), minutes(live), 'with its times in UTC')
    }
  })
}

t.test('a table of messages that have an Item or a Destination is not taken for receipts', async t => {
  const tableOf = heading => shapeOf(heading.split(',')).table
  const bodies = ['ID,OrderId,Item,Quantity', 'ID,Item', 'ID,Destination,Status,Weight', 'ID,Destination,Status,Time,x__classname']
  t.same(bodies.map(tableOf), bodies.map(() => 'bodies'))
  const receipts = ['destination,id', 'Target,ID,Status', 'Destination,ID,Status,Time,Remark']
  t.same(receipts.map(tableOf), receipts.map(() => 'receipts'))
})
