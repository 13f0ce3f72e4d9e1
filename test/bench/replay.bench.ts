// Replay of a folder of exports in its worker, beside a baseline that reads the same SQLite rows, parses each with @medplum/core and
// tests the same fields by hand. Loading the folder is not timed. Each side has a process of its own, and their counts must agree.
// Usage: node test/bench/replay.bench.ts [--small | --messages N]
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { cpus, tmpdir } from 'node:os'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { parseArgs } from 'node:util'
import type { Hl7Message } from '@medplum/core'
import { definitionsOf, FACILITY, lookupXml, productionXml, ruleXml, when } from '../replay/production.ts'
import { type Passage, writeExports } from '../replay/records.ts'

interface Outcome { total: number, changed: number, notes: string }
interface Figures extends Outcome { seconds: number, cpuSeconds: number, peakMb: number }

const MEMORY_TARGET_MB = 300
const SPEED_TARGET = 2
const FACILITIES = ['NORTH', 'SOUTH', 'EAST', 'WEST']
const WARDS = { W1: '1', W2: '1', W3: '1' }

const { values: options } = parseArgs({
  options: { small: { type: 'boolean' }, messages: { type: 'string' }, run: { type: 'string' }, home: { type: 'string', default: '' } }
})

if (options.run) {
  const started = performance.now()
  const outcome = await (options.run === 'replay' ? replay : baseline)(options.home)
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage()
  const seconds = (performance.now() - started) / 1000
  console.log(JSON.stringify({
    ...outcome,
    seconds,
    cpuSeconds: (userCPUTime + systemCPUTime) / 1e6,
    peakMb: maxRSS / 1024
  } satisfies Figures))
} else await compare(Number(options.messages ?? (options.small ? 100_000 : 1_000_000)))

async function compare (count: number): Promise<void> {
  const home = mkdtempSync(join(tmpdir(), 'isaiah-replay-'))
  try {
    console.error(`Storing ${count} messages`)
    await writeExports(exportsIn(home).directory, passages(count))
    await databaseIn(home)
    const measure = (run: string): Figures =>
      JSON.parse(execFileSync(process.execPath, [import.meta.filename, '--run', run, '--home', home],
        { stdio: ['ignore', 'pipe', 'inherit'] }).toString())
    const [ours, theirs] = [measure('replay'), measure('baseline')]
    assert.deepEqual([ours.total, ours.changed], [count, theirs.changed])
    console.log(`${count} messages, ${ours.changed} changed by both; ${ours.notes}; ${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}`)
    for (const [name, { seconds, cpuSeconds, peakMb }] of [['isaiah replay', ours], ['@medplum/core by hand', theirs]] as const) {
      console.log(`${name.padEnd(22)} ${seconds.toFixed(1)} s, ${cpuSeconds.toFixed(1)} s of CPU, peak ${peakMb.toFixed(0)} MB`)
    }
    const [speed, cpuSpeed] = [theirs.seconds / ours.seconds, theirs.cpuSeconds / ours.cpuSeconds]
    console.log(`speed ${speed.toFixed(2)}× (${cpuSpeed.toFixed(2)}× by CPU), target ${SPEED_TARGET}×; memory target ${MEMORY_TARGET_MB} MB`)
    if (speed < SPEED_TARGET || ours.peakMb >= MEMORY_TARGET_MB) process.exitCode = 1
  } finally {
    rmSync(home, { recursive: true })
  }
}

function exportsIn (home: string) {
  return { kind: 'exports', directory: join(home, 'exports'), cacheDirectory: join(home, 'cache'), timeZone: 'UTC' } as const
}

async function databaseIn (home: string): Promise<string> {
  const { cachedDatabase } = await import('../../production/read/exports/cache.ts')
  return await cachedDatabase(exportsIn(home).directory, exportsIn(home))
}

async function replay (home: string): Promise<Outcome> {
  const { replayInWorker } = await import('../../production/read/replay-thread.ts')
  const admission = 'Document.Name="ADT_A01"'
  const definitions = (facilities: string) => definitionsOf({
    production: productionXml(),
    wards: lookupXml('Wards', WARDS),
    'Site.Rule': ruleXml(
      when(`Document.Name="ORU_R01"&&In(${FACILITY},"${facilities}")&&HL7.{PIDgrpgrp(1).ORCgrp(1).OBR:ResultStatus}="F"`, 'Lab'),
      when(`${admission}&&HL7.{PV1:PatientClass}="I"&&Exists("Wards",HL7.{PV1:AssignedPatientLocation.PointofCare})`, 'Ward'))
  })
  let reports = 0
  const { total, changed, uncertain, agreement } = await replayInWorker(exportsIn(home), {
    router: 'Router', current: definitions('NORTH,SOUTH'), candidate: definitions('NORTH,EAST'), onProgress: () => reports++
  })
  assert.deepEqual([uncertain, agreement.agreed], [0, agreement.sampled])
  return { total, changed, notes: `${reports} progress reports, ${agreement.agreed} rule log rows matched` }
}

async function baseline (home: string): Promise<Outcome> {
  const { Hl7Message } = await import('@medplum/core')
  const targetOf = (message: Hl7Message, facilities: string[]): string => {
    const type = `${message.header.getComponent(9, 1)}_${message.header.getComponent(9, 2)}`
    if (type === 'ORU_R01' && facilities.includes(message.header.getComponent(4, 1))) {
      return message.getSegment('OBR')?.getComponent(25, 1) === 'F' ? 'Lab' : ''
    }
    const visit = type === 'ADT_A01' ? message.getSegment('PV1') : undefined
    return visit?.getComponent(2, 1) === 'I' && Object.hasOwn(WARDS, visit.getComponent(3, 1)) ? 'Ward' : ''
  }
  const rows = new DatabaseSync(await databaseIn(home), { readOnly: true }).prepare(`
    SELECT header.ID, RawContent FROM "Ens.MessageHeader" header JOIN "EnsLib_HL7.Message" body ON body.ID = header.MessageBodyId
    WHERE TargetConfigName = 'Router' AND Type = 1`)
  const [current, candidate] = [['NORTH', 'SOUTH'], ['NORTH', 'EAST']]
  const outcome = { total: 0, changed: 0, notes: '' }
  for (const { RawContent } of rows.iterate()) {
    const message = Hl7Message.parse(String(RawContent))
    outcome.total++
    if (targetOf(message, current) !== targetOf(message, candidate)) outcome.changed++
  }
  return outcome
}

/** Admissions and results in equal parts, the results with 1 to 12 observations. Every patient is synthetic. */
function * passages (count: number): Generator<Passage> {
  let seed = 1
  const below = (bound: number): number => (seed = seed * 48271 % 2147483647) % bound
  for (let index = 0; index < count; index++) {
    const [isResult, facility, ward, final] = [below(2) === 0, FACILITIES[below(4)] ?? '', `W${below(6)}`, below(5) > 0]
    const patient = [
      `PID|1||${1_000_000 + below(900_000)}^^^${facility}^MR||TESTER^PATIENT${below(999)}^Q||19700101|F||2106-3|1 TEST ST^^TESTVILLE^ZZ^00000||555-0100|||S||A${index}`,
      `PV1|1|I|${ward}^${below(40)}^A^${facility}||||0001^TESTER^DOCTOR^^^DR|||MED||||7|||0001^TESTER^DOCTOR^^^DR|IP|V${index}|||||||||||||||||||||||||20260101080000`
    ]
    const rest = isResult
      ? [...patient, `ORC|RE|P${index}|F${index}`,
        `OBR|1|P${index}|F${index}|24323-8^Metabolic panel^LN|||20260101090000${'|'.repeat(18)}${final ? 'F' : 'P'}`,
        ...Array.from({ length: 1 + below(12) }, (_, at) =>
            `OBX|${at + 1}|NM|2345-${at}^Analyte ${at}^LN||${below(200)}|mg/dL|70-110|N|||F|||20260101093000`)]
      : ['EVN|A01|20260101080000', ...patient, 'AL1|1|DA|70618^Penicillin^RXNORM|SV', 'DG1|1||J18.9^Pneumonia^I10|||A',
          'IN1|1|PLAN1|INS1|TEST INSURER']
    const header = `MSH|^~\\&|SENDER|${facility}|EHR|HQ|20260101120000||${isResult ? 'ORU^R01^ORU_R01' : 'ADT^A01^ADT_A01'}|C${index}|P|2.5`
    const logged = isResult ? (final && ['NORTH', 'SOUTH'].includes(facility) ? 'send:Lab:' : '') : ward in WARDS ? 'send:Ward:' : ''
    yield { text: [header, ...rest, ''].join('\r'), docType: isResult ? '2.5:ORU_R01' : '2.5:ADT_A01', logged }
  }
}
