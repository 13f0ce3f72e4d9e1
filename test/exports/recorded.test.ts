import t from 'tap'
import { corpusFiles, withCorpus } from '../hl7/corpus.ts'
import { admission } from '../read/site.ts'
import { csv, displayed, folderOf, investigateFolder, portalCsv, portalText } from './folder.ts'

/** A real server's header and log rows as tables. The dumps hold no date and no body: the body is made up, with the recorded control id. */
function tablesOf (text) {
  const [, id, time, source, target, status] = /^ *(\d+) ([\d:.]+) (\S+) -> (\S+) +\[Request\/(\d)\]/m.exec(text)
  const log = [...text.matchAll(/^([\d:.]+) (ERROR|INFO) \[(.*?)\] (.*)$/gm)].map(([, logged, type, ConfigName, Text], index) =>
    ({ ID: index + 1, Type: type === 'ERROR' ? 2 : 4, TimeLogged: `2026-11-26 ${logged}`, ConfigName, SessionId: id, Text }))
  const header = {
    ID: id,
    SessionId: id,
    Type: 1,
    Status: status,
    SourceConfigName: source,
    TargetConfigName: target,
    SourceBusinessType: 1,
    TargetBusinessType: 3,
    TimeCreated: `2026-11-26 ${time}`,
    TimeProcessed: log.at(-1).TimeLogged,
    MessageBodyClassName: 'EnsLib.HL7.Message',
    MessageBodyId: 7
  }
  return { headers: [header], log, hl7: [{ ID: 7, DocType: '', RawContent: admission(/MSA\|AR\|([^|]+)/.exec(text)[1]) }] }
}

t.test('the refusals that a real server recorded are found in its exports', withCorpus, async t => {
  for (const { file, text } of corpusFiles('records')) {
    const tables = tablesOf(text)
    for (const write of [rows => csv(rows), portalCsv, (rows, table) => portalText(displayed(rows, table))]) {
      const files = Object.fromEntries(Object.entries(tables).map(([name, rows]) => [name, write(rows, name)]))
      const { causes, evidence } = await investigateFolder(folderOf(files), Number(tables.headers[0].ID))
      t.strictSame([causes, evidence.session.logs.rows.length], [['content_refused'], tables.log.length], file)
    }
  }
})
