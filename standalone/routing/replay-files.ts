import { mergeDefinitions } from '../../production/model/definitions/parse.ts'
import type { Definitions } from '../../production/model/definitions/types.ts'
import { InputError } from '../../production/model/input-error.ts'
import { Replay, type ReplayReport } from '../../production/model/replay.ts'
import { effectiveSetting, findRule } from '../../production/model/settings.ts'
import { progress } from '../output.ts'
import { withHint } from './explanation.ts'
import { readDefinitions } from '../../production/read/routing/files.ts'
import { readMessages } from '../../production/read/routing/messages.ts'
import type { RoutingFlags } from './options.ts'
import { loadRouting, type Routing } from '../../production/read/routing/setup.ts'

const PROGRESS_MESSAGES = 20_000

/** Replays message files under a rule and under a candidate. An example is a file and the message's number in it. */
export function replayFiles (
  paths: { rulePath: string, candidatePath: string, messagePaths: string[] }, flags: RoutingFlags
): ReplayReport {
  const routing = loadRouting(paths.rulePath, flags, progress)
  const { rule, router, definitions: current } = routing
  const candidate = withCandidate(routing, paths.candidatePath)
  // A router that names the rule is left to follow its own setting, which a candidate production may change.
  const named = router !== undefined && effectiveSetting(current, router, 'BusinessRuleName')?.value.trim() === rule.name
  const replay = new Replay(named ? { current, candidate, router } : { current, candidate, router, rule: rule.name })
  let count = 0
  for (const found of readMessages(paths.messagePaths, flags.encoding)) {
    replay.add(`${found.file} #${found.number}`, routing.meet(found))
    if (++count % PROGRESS_MESSAGES === 0) progress(`Replayed ${count} messages`)
  }
  const report = replay.report()
  return { ...report, doubts: report.doubts.map(doubt => ({ ...doubt, reason: withHint(doubt.reason) })) }
}

/** The definitions as they would be once the candidate was imported. A lone rule takes the current one's place, whatever its name. */
function withCandidate ({ rule, router, definitions }: Routing, path: string): Definitions {
  const change = readDefinitions(path)
  if (Object.values(change).every(kind => kind === null || kind.length === 0)) {
    throw new InputError(`${path} holds no rule, lookup table, production or schema to try.`)
  }
  if (router === undefined && (change.productions.length > 0 || change.defaults)) {
    throw new InputError(`${path} holds settings. Pass the current production with --production, so that there is something to compare.`)
  }
  if (change.productions.length > 1) throw new InputError(`${path} holds several productions. Give the file of one.`)
  const [first, ...others] = change.rules
  const lone = first && others.length === 0 && change.productions.length === 0 && !findRule(definitions, first.name)
  if (others.length > 0 && change.productions.length === 0 && !change.rules.some(({ name }) => findRule(definitions, name))) {
    throw new InputError(`${path} holds several rules, and none is named ${rule.name}. Give the file of one.`)
  }
  const merged = mergeDefinitions(definitions, lone ? { ...change, rules: [{ ...first, name: rule.name }] } : change)
  return change.productions.length > 0 ? { ...merged, productions: change.productions } : merged
}
