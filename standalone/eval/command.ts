import { InvalidArgumentError, Option, type Command } from 'commander'
import { openModel } from '../../harness/agent/models.ts'
import { defaultHome, loadConfig } from '../../harness/config.ts'
import { InputError } from '../../production/model/input-error.ts'
import { CAUSE_IDS, type CauseId } from '../../verifier/types.ts'
import { wholeNumber } from '../options.ts'
import { EXIT, print, progress, type OutputOptions } from '../output.ts'
import { attack } from './attack.ts'
import { detailOf } from './detail.ts'
import { evaluate, seedsFrom } from './evaluate.ts'
import { agent, checks, randomChooser, retrieval, type Investigator } from './investigators.ts'
import { attackLines, detailLines, missLines, summaryLines } from './lines.ts'
import { loadPeer } from './peer.ts'
import { isMiss } from './score.ts'
import { measureSkill, SKILL_CASES } from './skill-command.ts'
import { summarise } from './summary.ts'

interface Flags extends OutputOptions {
  seed: number
  cases: number
  cause?: CauseId[]
  decidable?: boolean
  model?: string | false
  baselines?: boolean
  peer?: string
  results?: string
  misses?: boolean
  show?: number
  attack?: boolean
  skill?: string
}

const CASES_MAX = 100_000
const PROGRESS_MS = 2000

export default function (command: Command): void {
  command
    .option('--seed <number>', 'the first seed', wholeNumber, 0)
    .option('--cases <number>', 'how many cases', wholeNumber, 2 * CAUSE_IDS.length)
    .option('--cause <ids>', 'only these causes, separated by commas (repeatable)', causeList)
    .option('--decidable', 'only cases that the records can decide')
    .option('--model <name>', 'also run the agent with this model, and the baselines beside it')
    .option('--no-model', 'run no agent (the default)')
    .option('--baselines', 'also run the random chooser and retrieval alone')
    .option('--peer <file>', 'also run this other agent loop, for at most 60 s a case')
    .option('--results <file>', 'keep each result in this file, and resume from it')
    .option('--misses', 'list the cases that were missed')
    .addOption(new Option('--show <seed>', 'show one case in full').argParser(wholeNumber).conflicts(['seed', 'cases', 'cause', 'results']))
    .addOption(new Option('--attack', 'feed the verifier every wrong cause and subject').conflicts(['show', 'baselines', 'peer', 'results']))
    .addOption(new Option('--skill <revision>', `measure a skill on cases in its scope (${SKILL_CASES} by default), with it and without`)
      .conflicts(['show', 'attack', 'baselines', 'peer', 'misses']))
    .action(run)
}

async function run (flags: Flags, command: Command): Promise<void> {
  if (flags.cases < 1 || flags.cases > CASES_MAX) throw new InputError(`--cases must be from 1 to ${CASES_MAX}.`)
  if (flags.attack && flags.model) throw new InputError('--attack uses no model.')
  if (flags.skill !== undefined) {
    const cases = command.getOptionValueSource('cases') === 'default' ? SKILL_CASES : flags.cases
    return await measureSkill(flags.skill, flags, { ...flags, cases, resultsFile: flags.results, progress: progressNowAndThen() })
  }
  const seeds = seedsFrom(flags.seed, flags.cases, { causes: flags.cause, decidable: flags.decidable })
  const signal = interruption()
  const tell = progressNowAndThen()
  let sound: boolean
  if (flags.attack) {
    const report = await attack(seeds, { signal, onCase: done => tell(`${done} of ${seeds.length} cases`) })
    print(flags, report, attackLines)
    sound = report.breaches.length === 0
  } else if (flags.show !== undefined) {
    const detail = await detailOf(flags.show, await investigatorsFor(flags), signal)
    print(flags, detail, detailLines)
    sound = detail.answers.every(({ result }) => result.outcome !== 'wrong')
  } else {
    const results = await evaluate({
      seeds,
      investigators: await investigatorsFor(flags),
      resultsFile: flags.results,
      signal,
      onResult: ({ investigator, seed, outcome }, done, total) => tell(`${done} of ${total}: ${investigator}, seed ${seed}, ${outcome}`)
    })
    const misses = results.filter(isMiss)
    const listed = flags.misses ? misses : misses.filter(miss => miss.outcome === 'wrong')
    print(flags, { seeds: { first: seeds[0], last: seeds.at(-1) }, investigators: summarise(results), misses }, ({ investigators }) =>
      [...summaryLines(investigators), ...flags.misses || listed.length > 0 ? ['', ...missLines(listed)] : []])
    sound = misses.every(miss => miss.outcome !== 'wrong')
  }
  process.exitCode = sound ? EXIT.done : EXIT.notVerified
}

async function investigatorsFor ({ model, baselines, peer }: Flags): Promise<Investigator[]> {
  return [
    checks,
    ...baselines || model ? [randomChooser, retrieval] : [],
    ...model ? [agent(await openModel(loadConfig(defaultHome()).model, model))] : [],
    ...peer === undefined ? [] : [await loadPeer(peer)]
  ]
}

function causeList (text: string, earlier: CauseId[] = []): CauseId[] {
  return [...earlier, ...text.split(',').map(name => {
    const cause = CAUSE_IDS.find(id => id === name.trim())
    if (!cause) throw new InvalidArgumentError(`The causes are: ${CAUSE_IDS.join(', ')}.`)
    return cause
  })]
}

function interruption (): AbortSignal {
  const interrupted = new AbortController()
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => interrupted.abort(new Error('Interrupted.')))
  return interrupted.signal
}

function progressNowAndThen (): (line: string) => void {
  let lastMs = performance.now()
  return line => {
    if (performance.now() - lastMs < PROGRESS_MS) return
    lastMs = performance.now()
    progress(line)
  }
}
