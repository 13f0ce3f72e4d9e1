import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { cluesIn } from '../../harness/runs/ticket.ts'
import { readIds } from '../../standalone/commands/id-list.ts'
import { temporaryHome } from '../support/home.ts'

t.test('a ticket gives up its ids, and not its times, counts or HL7 names', async t => {
  const values = text => cluesIn(text).values
  t.same(values('the lab never got order 4471 this morning'), ['4471'])
  t.same(values('Since 09:12 on 2026-11-20 (3rd time!) the ADT^A08 for MRN 0012345, id MSG-77.2, got HTTP 503 on ward 12B; see PV1:3.'), ['0012345', 'MSG-77.2'])
  t.same(values('HL7 order "SO-1003" stuck for 120 minutes since 9am'), ['SO-1003'])
  t.same(values('orders.csv'), ['orders.csv'])
  t.same(cluesIn('please look at session 4711, order 4471'), { sessionId: 4711, values: [] })
  t.same(values('nothing arrives any more'), [])
})

t.test('a list of ids reads the same however it was saved', async t => {
  const file = join(temporaryHome(), 'ids.csv')
  const read = (text, column?) => { writeFileSync(file, text); return readIds(file, column) }
  const ids = ['0017', 'R29']
  for (const text of ['0017\nR29', '\uFEFFMissing orders\r\n\r\nControl ID\r\n"0017"\r\n R29 \r\n\r\n', 'id;\r0017;\rR29;\r']) t.same(read(text), ids)
  for (const text of ['When,Control ID\n"a,b",0017\nc,R29\n', 'Report\n\nwhen;control_id\n1,5;0017\n;\n2;R29', 'CONTROLID\tx\n0017\t1\nR29\t2']) {
    t.same(read(text, 'Control ID'), ids)
  }
  t.throws(() => read('a,b\n1,2'), /several columns/)
  t.throws(() => read('a,b\n1,2', 'c'), /no column headed c/)
  t.throws(() => read('1.23457E+11'), /spreadsheet has rounded/)
})
