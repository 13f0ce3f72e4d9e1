import type { Definitions, RuleDefinition, RuleSet } from '../definitions/types.ts'
import { findRule } from '../settings.ts'
import { compileTest } from './evaluate.ts'
import { type Context, doubt, type Scope } from './scope.ts'
import { compileSteps, type Pass, type Run, startPass, truthOf } from './steps.ts'
import type { Evaluation, Route, RoutedMessage, SeenValue, Truth } from './types.ts'
import { RuleError, unknown, type Value } from './values.ts'

/** How many other rules one evaluation may run through `delegate` and `Rule()`. It also ends a circle of them. */
const CALLS_MAX = 50
const BOUND = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(?:\.\d+)?)?$/

/** Compiles a rule once. The result may be run for any number of messages, and keeps nothing between them. */
export function compileRule (rule: RuleDefinition, definitions: Definitions): Route {
  const compiled = new Map<string, Run>()

  const runOther = (name: string, caller: Pass): Pass | undefined => {
    const other = name === rule.name ? rule : findRule(definitions, name)
    if (!other || ++caller.calls.count > CALLS_MAX) return undefined
    if (!compiled.has(name)) compiled.set(name, compileSets(other, contextOf(other)))
    const pass = { ...startPass(caller.message, caller.trace !== null), doubts: caller.doubts, calls: caller.calls }
    pass.assigned = caller.assigned && new Map(caller.assigned.entries().filter(([key]) => !key.startsWith('@')))
    compiled.get(name)!(pass)
    return pass
  }

  const callRule = (name: string, scope: Scope): Value => {
    const caller = scope as Pass
    const pass = runOther(name, caller)
    if (pass?.assigned?.entries().some(([key, value]) => !key.startsWith('@') && caller.assigned?.get(key) !== value)) {
      doubt(caller, 'A rule that Rule() calls assigns to the context')
    }
    return pass && !pass.unsure ? pass.actions.join(';') || pass.value : unknown('The result of a rule that Rule() calls is not known')
  }

  const delegate = (pass: Pass): void => {
    for (const { name, sure } of pass.delegates ?? []) {
      const other = runOther(name, pass)
      if (!other) {
        doubt(pass, pass.calls.count > CALLS_MAX ? `Rules delegate to each other over ${CALLS_MAX} times` : `The rule ${name} was not given`)
        continue
      }
      delegate(other)
      if (sure) pass.sends.push(...other.sends)
      pass.possible = [...pass.possible ?? [], ...other.possible ?? [], ...sure ? [] : other.sends.map(send => send.target)]
      pass.trace?.push(...other.trace!.map(trace => ({ delegated: name, ...trace })))
    }
  }

  const contextOf = ({ context, variables }: RuleDefinition): Context => ({ definitions, contextClass: context, variables, callRule })
  const run = compileSets(rule, contextOf(rule))
  return (message, options) => {
    const pass = startPass(message, options?.explain === true)
    try {
      run(pass)
      delegate(pass)
      return evaluationOf(pass)
    } catch (error) {
      if (!(error instanceof RuleError)) throw error
      // A router acts only after the whole set has run, so a failed rule sends nothing.
      return { ...evaluationOf({ ...pass, sends: [], actions: [], value: '', possible: null }), error: error.message }
    }
  }
}

/** Compiles one condition, as an expectation states it. A condition that would raise an error is unknown. */
export function compileCondition (
  expression: string, definitions: Definitions
): (message: RoutedMessage) => { holds: Truth, values: SeenValue[], doubts: string[] } {
  const test = compileTest(expression, { definitions, contextClass: '', variables: [] })
  return message => {
    const scope = { message, assigned: null, segment: null, seen: [], doubts: [] }
    try {
      const holds = truthOf(test(scope), scope)
      return { holds: scope.doubts.length > 0 ? null : holds, values: scope.seen, doubts: scope.doubts }
    } catch (error) {
      if (!(error instanceof RuleError)) throw error
      return { holds: null, values: scope.seen, doubts: [`The condition fails with ${error.message}`] }
    }
  }
}

/** A set's dates as `YYYY-MM-DD hh:mm:ss`, empty where open. Null when one cannot be read. */
export function effectiveRange ({ effectiveBegin, effectiveEnd }: RuleSet): { begin: string, end: string } | null {
  const read = (text: string, minutes: string, seconds: string) => {
    const found = BOUND.exec(text.trim())
    return found ? `${found[1]} ${found[2] ?? minutes}${found[3] ?? (found[2] ? ':00' : seconds)}` : text.trim() === '' ? '' : null
  }
  const [begin, end] = [read(effectiveBegin, '00:00', ':00'), read(effectiveEnd, '23:59', ':59')]
  return begin === null || end === null ? null : { begin, end }
}

/** The first set in effect runs. Without the time, each that might be the one is tried. */
function compileSets (rule: RuleDefinition, context: Context): Run {
  const sets = rule.sets.map(set => ({ range: effectiveRange(set), run: compileSteps(set.steps, context) }))
  return pass => {
    if (sets.length === 0) pass.reasons.push('Rule Missing')
    const time = pass.message.localTime?.slice(0, 19)
    for (const { range, run } of sets) {
      if (!range || (!time && (range.begin || range.end))) {
        doubt(pass, range ? 'The rule has dated sets, and the server\'s time is not known' : 'The dates of a rule set cannot be read')
        pass.unsure = true
        run(pass)
      } else if (!time || (range.begin <= time && (!range.end || time <= range.end))) {
        run(pass)
        return
      }
    }
  }
}

function evaluationOf (pass: Pass): Evaluation {
  const targets: string[] = []
  for (const { target } of pass.sends) if (!targets.includes(target)) targets.push(target)
  const evaluation: Evaluation = {
    reason: pass.reasons.join(','),
    returnValue: pass.actions.length > 0 ? pass.actions.join(';') : pass.value,
    targets,
    sends: pass.sends,
    certain: pass.doubts.length === 0,
    doubts: pass.doubts,
    trace: pass.trace ?? []
  }
  const possible = pass.possible?.filter(target => !targets.includes(target))
  if (possible?.length) evaluation.possibleTargets = [...new Set(possible)]
  return evaluation
}
