import type { Command } from 'commander'
import { mergeDefinitions, parseDefinitions } from '../../production/model/definitions/parse.ts'
import { type Definitions, noDefinitions } from '../../production/model/definitions/types.ts'
import { InputError } from '../../production/model/input-error.ts'
import { inspectDefinitions, inspectMessage } from '../../production/model/inspect.ts'
import { problem, type Problem } from '../../production/model/inspection/problem.ts'
import { EXIT, type OutputOptions, print, progress } from '../output.ts'
import { filesAt, readText } from '../../production/read/routing/files.ts'
import { messagesIn } from '../../production/read/routing/messages.ts'

const KINDS = { productions: 'production', rules: 'rule', lookups: 'lookup', schemas: 'schema', transforms: 'transform', processes: 'process' } as const
const OUR_EXTENSIONS = /\.(cls|xml|lut|hl7)$/i
const DEFINITION_TEXT = /^[^\S\r\n]*<|^\uFEFF?[ \t]*Class[ \t]/im

interface Report { file: string, kind: string, names: string[], messages?: number, problems: Problem[] }

export default function inspect (command: Command): void {
  command
    .argument('<path...>', 'files or folders; a rule is checked against any production, table and schema given with it')
    .action((paths: string[], flags: OutputOptions) => {
      const read = paths.flatMap(readPath)
      const all = mergeDefinitions(...read.map(each => each.definitions))
      // Two files may hold versions of one production, and a rule is held against each.
      all.productions = read.flatMap(each => each.definitions.productions)
      const reports = read.map(({ report, definitions }) =>
        ({ ...report, problems: report.problems.concat(inspectDefinitions(definitions, all)) }))
      print(flags, reports, render)
      const unreadable = reports.filter(report => report.kind === 'unreadable')
      if (unreadable.length === 0) return
      for (const report of unreadable) progress(`isaiah: ${report.problems[0]!.message}`)
      process.exitCode = EXIT.input
    })
}

interface Read { report: Report, definitions: Definitions }

function readPath (path: string): Read[] {
  return orUnreadable(path, () => {
    const files = filesAt(path)
    if (files.length === 0) throw new InputError(`${path}: the folder holds no files`)
    return files.flatMap(file => orUnreadable(file, () => [readFile(file)], file !== path && !OUR_EXTENSIONS.test(file)))
  })
}

/** A `stray` file, such as a README met in a folder, is listed but is no fault. */
function orUnreadable (file: string, read: () => Read[], stray = false): Read[] {
  try {
    return read()
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    const problems = stray ? [] : [problem('unreadable', file, error.message)]
    return [{ report: { file, kind: stray ? 'other' : 'unreadable', names: [], problems }, definitions: noDefinitions() }]
  }
}

function readFile (file: string): Read {
  const text = readText(file)
  if (/^\W*(MSH|FHS|BHS)\W/.test(text) || (!DEFINITION_TEXT.test(text) && !/\.(cls|xml|lut)$/i.test(file))) {
    const messages = messagesIn(text, file)
    const problems = messages.flatMap(({ content, number }) => content.kind === 'hl7' ? inspectMessage(content.text, `message ${number}`) : [])
    const kind = messages[0]!.content.kind === 'hl7' ? 'hl7' : 'json'
    return { report: { file, kind, names: [], messages: messages.length, problems }, definitions: noDefinitions() }
  }
  const definitions = parseDefinitions(text, file)
  const held = (Object.keys(KINDS) as Array<keyof typeof KINDS>).filter(key => definitions[key].length > 0)
  const kinds = [...held.map(key => KINDS[key]), ...definitions.defaults ? ['defaults'] : []]
  const names = held.flatMap(key => definitions[key].map(({ name }) => name))
  return { report: { file, kind: kinds.length > 1 ? 'export' : kinds[0] ?? 'other', names, problems: [] }, definitions }
}

function render (reports: Report[]): string[] {
  const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`
  const problems = reports.flatMap(report => report.problems)
  const totals = ['error', 'warning', 'note'].map(severity => counted(problems.filter(each => each.severity === severity).length, severity))
  return [
    ...reports.flatMap(({ file, kind, names, messages, problems }) => [
      `${file}  ${kind}  ${messages === undefined ? names.join(', ') : counted(messages, 'message')}`.trimEnd(),
      ...problems.map(({ severity, code, where, message }) => `  ${severity.padEnd(7)} ${code}: ${where === file ? '' : `${where}: `}${message}`)
    ]),
    '',
    `${counted(reports.length, 'file')}: ${totals.join(', ')}`
  ]
}
