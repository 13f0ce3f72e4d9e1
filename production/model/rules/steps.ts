import { partsUnder } from '../definitions/rule.ts'
import type { Action, Clause, Foreach, Rule, Step } from '../definitions/types.ts'
import { compileSegments } from '../hl7/path.ts'
import { compileConstraints } from './constraints.ts'
import { compileExpression, compileTest } from './evaluate.ts'
import { propertyKey } from './properties.ts'
import { type Context, doubt, type Scope } from './scope.ts'
import type { Evaluation, RoutedMessage, RuleTrace, Truth } from './types.ts'
import { RuleError, unknown, type Value } from './values.ts'

/** One message's way through one rule. */
export interface Pass extends Scope {
  /** The step in hand may not be reached at all. What it sends is then only possible, and what it assigns is unknown. */
  unsure: boolean
  /** A `return` may have been reached, so that everything after it is unsure. */
  mayHaveReturned: boolean
  /** How many clauses were entered, surely or not. */
  entered: number
  reasons: string[]
  actions: string[]
  value: string
  sends: Evaluation['sends']
  possible: string[] | null
  delegates: Array<{ name: string, sure: boolean }> | null
  calls: { count: number }
  trace: RuleTrace[] | null
}

/** True when the set has ended on every way that leads here. */
export type Run = (pass: Pass, trace?: RuleTrace) => boolean | void

export const startPass = (message: RoutedMessage, explain: boolean): Pass => ({
  message,
  assigned: null,
  segment: null,
  seen: null,
  doubts: [],
  unsure: false,
  mayHaveReturned: false,
  entered: 0,
  reasons: [],
  actions: [],
  value: '',
  sends: [],
  possible: null,
  delegates: null,
  calls: { count: 0 },
  trace: explain ? [] : null
})

/** `label` is the enclosing rule's, as the rule log writes it. */
export function compileSteps (steps: Step[], context: Context, label = ''): Run {
  let rules = 0
  const runs = steps.map(step => {
    if (step.kind === 'rule') return compileOneRule(step, ++rules, context)
    return step.kind === 'foreach' ? compileForeach(step, context, label) : compileAction(step, context)
  })
  return (pass, trace) => {
    for (const run of runs) if (run(pass, trace)) return true
    return false
  }
}

export function truthOf (value: Value, scope: Scope): Truth {
  if (typeof value === 'string') return value === '1'
  for (const text of value.doubts) doubt(scope, text)
  return null
}

/** Runs steps that may or may not be reached, to learn what they could do. */
function perhaps (run: Run, pass: Pass, trace: RuleTrace | undefined): boolean {
  const { unsure } = pass
  pass.unsure = true
  let ended = true
  try {
    ended = run(pass, trace) === true
  } catch (error) {
    if (!(error instanceof RuleError)) throw error
    doubt(pass, `The rule may fail with ${error.message}`)
  }
  pass.unsure = unsure || pass.mayHaveReturned
  return ended
}

function compileOneRule (rule: Rule, number: number, context: Context): Run {
  const constraintsHold = compileConstraints(rule)
  const runClauses = compileClauses(rule.clauses, context, `rule#${number}${rule.name && `(${rule.name})`}:`)
  return pass => {
    const trace = pass.trace ? { number, name: rule.name, disabled: rule.disabled, constraints: [], clauses: [] } : undefined
    pass.trace?.push(trace!)
    const applies = !rule.disabled && constraintsHold(pass.message, trace)
    if (typeof applies === 'boolean') return applies && runClauses(pass, trace)
    const { entered } = pass
    // When no clause would be entered, whether the rule applies makes no difference.
    let matters = true
    try {
      if (applies.holds === false) return false
      const ended = applies.holds === true && runClauses(pass, trace)
      if (applies.holds === null) perhaps(runClauses, pass, trace)
      matters = pass.entered > entered
      return ended
    } finally {
      if (matters) for (const text of applies.doubts) doubt(pass, text)
    }
  }
}

function compileClauses (clauses: Array<Clause | Foreach>, context: Context, label: string): Run {
  let count = 0
  const compiled = clauses.map(clause => 'kind' in clause
    ? { loop: compileForeach(clause, context, label) }
    : compileClause(clause, ++count, context, label))
  return (pass, trace) => {
    let entered: Truth = false
    let allEnd = true
    for (const clause of compiled) {
      if ('loop' in clause) {
        if (clause.loop(pass, trace)) return true
      } else if (entered !== true) {
        const holds = clause.test(pass, trace)
        if (holds === false) continue
        const ended: boolean = holds && entered === false ? clause.enter(pass, trace) === true : perhaps(clause.enter, pass, trace)
        allEnd &&= ended
        if (holds && allEnd) return true
        entered = holds
      }
    }
    return false
  }
}

function compileClause ({ condition, steps }: Clause, number: number, context: Context, label: string) {
  const evaluate = condition === null ? () => '1' : compileTest(condition, context)
  const run = compileSteps(steps, context, label)
  const reason = label + (condition === null ? 'otherwise' : `when#${number}`)
  const targets = [...partsUnder(steps, true)].flatMap(part => 'targets' in part ? part.targets : [])
  const returns = steps.some(step => step.kind === 'return')
  return {
    test (pass: Pass, trace: RuleTrace | undefined): Truth {
      if (!trace) return truthOf(evaluate(pass), pass)
      // Listed before it is tried, so that a condition that raises an error is still shown.
      const tried: RuleTrace['clauses'][number] = { number, condition, holds: null, values: pass.seen = [], targets, returns }
      trace.clauses.push(tried)
      tried.holds = truthOf(evaluate(pass), pass)
      pass.seen = null
      return tried.holds
    },
    enter (pass: Pass, trace?: RuleTrace) {
      pass.entered++
      if (!pass.unsure) pass.reasons.push(reason)
      return run(pass, trace)
    }
  }
}

function compileForeach ({ path, clauses }: Foreach, context: Context, label: string): Run {
  const find = compileSegments(propertyKey(path.trim()).replace(/^Document\./, ''), context.definitions.schemas)
  const runClauses = compileClauses(clauses, context, label)
  return (pass, trace) => {
    const { content, cut, guessed } = pass.message
    const outer = pass.segment
    doubt(pass, guessed?.category)
    const found = content.kind === 'hl7' ? find(content, cut) : { unknown: 'only the segments of an HL7 v2 message can be walked' }
    let ended = false
    if ('unknown' in found) {
      pass.segment = unknown(`foreach ${path}: ${found.unknown}`)
      truthOf(pass.segment, pass)
      perhaps(runClauses, pass, trace)
    } else {
      ended = found.segments.some(segment => {
        pass.segment = segment
        return runClauses(pass, trace)
      })
    }
    pass.segment = outer
    return ended
  }
}

function compileAction (action: Action, context: Context): Run {
  switch (action.kind) {
    case 'send': {
      const { targets, transforms } = action
      const written = `send:${targets.join(',')}:${transforms.join(',')}`
      return pass => {
        if (pass.unsure) (pass.possible ??= []).push(...targets)
        else {
          pass.actions.push(written)
          for (const target of targets) pass.sends.push({ target, transforms })
        }
      }
    }
    case 'return': {
      const evaluate = action.value === '' ? () => '' : compileExpression(action.value, context)
      return pass => {
        const value = evaluate(pass)
        if (pass.unsure) pass.mayHaveReturned = true
        else if (typeof value === 'string') pass.value = value
        else {
          truthOf(value, pass)
          pass.unsure = true
        }
        return true
      }
    }
    case 'assign': {
      const evaluate = compileExpression(action.value, context)
      const key = propertyKey(action.property.trim())
      const unsure = unknown(`${action.property} may or may not have been assigned`)
      return pass => { (pass.assigned ??= new Map()).set(key, pass.unsure ? unsure : evaluate(pass)) }
    }
    case 'delete': return pass => { if (!pass.unsure) pass.actions.push('delete') }
    case 'delegate': return pass => {
      (pass.delegates ??= []).push({ name: action.ruleName, sure: !pass.unsure })
      if (!pass.unsure) pass.actions.push(`delegate:${action.ruleName}`)
    }
    // These only write to logs, and only when logging asks for them.
    case 'trace': case 'debug': return () => false
  }
}
