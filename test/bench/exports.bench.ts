/** Reads a folder of exports at a quarter of the size and at the full size, each in a new process. `--small`: 100 MB for 1 GB. */
import { execFileSync } from 'node:child_process'
import { appendFileSync, createReadStream, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parse } from 'csv-parse'
import { noIntent } from '../../production/model/evidence.ts'
import { openExports } from '../../production/read/exports/open.ts'
import { findMessages } from '../../production/read/find.ts'
import { gather } from '../../production/read/gather.ts'

const HEADINGS = {
  headers: 'ID,SessionId,Type,Status,SourceConfigName,TargetConfigName,SourceBusinessType,TargetBusinessType,TimeCreated,TimeProcessed,' +
    'IsError,ErrorStatus,CorrespondingMessageId,ReturnQueueName,MessageBodyClassName,MessageBodyId,Description',
  log: 'ID,Type,TimeLogged,ConfigName,SessionId,MessageId,Text',
  rules: 'ID,SessionId,TimeExecuted,RuleName,Reason,ReturnValue,ConfigName,CurrentHeaderId',
  hl7: 'ID,DocType,FullSize,RawContent'
}

const [mode, folder, cacheDirectory] = process.argv.slice(2)
if (mode === 'read' || mode === 'parse') {
  const start = performance.now()
  await (mode === 'read' ? investigate() : parseOnly())
  const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage()
  const cpuSeconds = (userCPUTime + systemCPUTime) / 1e6
  console.log(JSON.stringify({ seconds: (performance.now() - start) / 1000, cpuSeconds, peakMb: maxRSS / 1024 }))
} else {
  const bytes = mode === '--small' ? 1e8 : 1e9
  const [quarter, whole] = [measure(bytes / 4), measure(bytes)]
  const perGb = ({ first, megabytes }) => first.cpuSeconds / megabytes * 1000
  console.log(`First read of ${whole.megabytes.toFixed(0)} MB: ${whole.first.seconds.toFixed(1)} s ` +
    `(baseline, csv-parse alone on the same files: ${whole.parsed.seconds.toFixed(1)} s)`)
  console.log(`Processor seconds a GB, full size over a quarter: ${(perGb(whole) / perGb(quarter)).toFixed(2)} (target: linear, 1)`)
  console.log(`Peak memory: ${whole.first.peakMb.toFixed(0)} MB; at a quarter, ${quarter.first.peakMb.toFixed(0)} MB (target: under 400)`)
  console.log(`Asking again: ${whole.again.seconds.toFixed(2)} s; at a quarter, ${quarter.again.seconds.toFixed(2)} s (target: not read again)`)
}

async function investigate () {
  const { source } = await openExports(folder, { cacheDirectory })
  const [{ matches: [match] }] = await findMessages(source, ['MSG5000'], { kinds: [] })
  const { session } = await gather(source, { sessionId: match.sessionId, id: null, window: null }, { intent: noIntent() })
  if (session.headers.rows.length !== 2 || session.bodies.rows.length !== 1) throw new Error('The session was misread.')
  await source.close()
}

async function parseOnly () {
  for (const name of readdirSync(folder)) await createReadStream(join(folder, name)).pipe(parse()).forEach(() => {})
}

function measure (bytes) {
  const scratch = mkdtempSync(join(tmpdir(), 'isaiah-bench-'))
  try {
    const directory = join(scratch, 'exports')
    const megabytes = writeExports(directory, bytes) / 1e6
    const run = what => JSON.parse(execFileSync(process.execPath, [import.meta.filename, what, directory, join(scratch, 'cache')]).toString())
    return { megabytes, parsed: run('parse'), first: run('read'), again: run('read') }
  } finally {
    rmSync(scratch, { recursive: true })
  }
}

/** Each message has two headers, a rule log row and a body of about 700 characters; every fifth has a log row. */
function writeExports (directory, bytes) {
  mkdirSync(directory)
  const files = Object.keys(HEADINGS).map(name => join(directory, `${name}.csv`))
  Object.values(HEADINGS).forEach((heading, index) => writeFileSync(files[index], `${heading}\n`))
  const written = () => files.reduce((sum, file) => sum + statSync(file).size, 0)
  for (let first = 1; written() < bytes; first += 1000) {
    const messages = Array.from({ length: 1000 }, (_, index) => rowsOf(first + index))
    files.forEach((file, index) => appendFileSync(file, messages.map(rows => rows[index]).join('')))
  }
  return written()
}

function rowsOf (number) {
  const [id, time] = [number * 2 - 1, new Date(Date.UTC(2026, 10, 1) + number * 777).toISOString().replace('T', ' ').replace(/\.?0*Z$/, '')]
  const patient = number * 7919 % 1_000_003
  const results = Array.from({ length: 8 }, (_, index) => `OBX|${index + 1}|NM|${index}718-7^Analyte^LN||${number % 97}.5|g/dL|12-16|N|||F\r`).join('')
  const body = `MSH|^~\\&|LAB|HOSP|EHR|HOSP|20261101080000||ORU^R01|MSG${number}|P|2.5\rPID|1||MRN${patient}^^^HOSP^MR||Synthetica^Testperson` +
    `||19700101|F\rPV1|1|I|W7^1^1\rOBR|1|ORD${number}|FIL${number}|58410-2^Blood count^LN|||20261101080000\r${results}`
  const header = (own, source, target, types) => `${own},${id},1,9,${source},${target},${types},${time},${time},0,1,,,EnsLib.HL7.Message,${number},\n`
  return [
    header(id, 'From_Lab', 'Router', '1,2') + header(id + 1, 'Router', 'To_EHR', '2,3'),
    number % 5 === 0 ? `${number / 5},4,${time},To_EHR,${id},${id + 1},Opened TCP connection to ehr.example.test:6600\n` : '',
    `${number},${id},${time},Site.Rule,rule#1(Results):when#1,send:To_EHR:,Router,${id}\n`,
    `${number},2.5:ORU_R01,${body.length},"${body}"\n`
  ]
}
