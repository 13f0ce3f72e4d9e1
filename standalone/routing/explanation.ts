import type { Evaluation, RuleTrace, Truth } from '../../production/model/rules/types.ts'
import { quote } from '../../production/model/sensitive.ts'

const HINTS: Array<[doubt: RegExp, hint: string]> = [
  [/^The item that sent/, 'Pass --source'],
  [/^The class of the message/, 'Pass --class'],
  [/^The lookup table .* was not given/, 'Pass --lookup'],
  [/^The rule .* was not given/, 'Pass its file with --with'],
  [/server's time/, 'Pass --at']
]

/** A doubt, with the option that would settle it. */
export function withHint (doubt: string): string {
  const hint = HINTS.find(([pattern]) => pattern.test(doubt))?.[1]
  return hint ? `${doubt}. ${hint}` : doubt
}

/** The outcome first, then how each rule came to it. */
export function explanationOf (evaluation: Evaluation): string[] {
  const { reason, returnValue, doubts, invalid, error, trace } = evaluation
  return [
    outcomeOf(evaluation),
    ...doubts.map(doubt => `  ? ${doubt}.`),
    ...invalid ? [`Validation refuses it, so it never reaches the rule: ${invalid.code}: ${invalid.text}`] : [],
    ...error ? [`The rule fails with ${error}.`] : [],
    ...reason ? [`Reason       ${reason}`] : [],
    ...returnValue ? [`ReturnValue  ${returnValue}`] : [],
    ...trace.flatMap(linesOfRule)
  ]
}

function outcomeOf ({ certain, sends, possibleTargets = [] }: Evaluation): string {
  const sent = sends.map(({ target, transforms }) => transforms.length > 0 ? `${target} (through ${transforms.join(', then ')})` : target).join(', ')
  if (certain) return sent ? `Goes to ${sent}` : 'Goes nowhere'
  const parts = [sent && `goes to ${sent}`, possibleTargets.length > 0 && `may go to ${possibleTargets.join(', ')}`].filter(Boolean)
  return `UNCERTAIN: ${parts.join('; ') || 'no target was found'}`
}

function linesOfRule ({ number, name, disabled, delegated, constraints, clauses }: RuleTrace): string[] {
  const line = (holds: Truth, text: string) => `  ${(holds === null ? 'unknown' : holds ? 'yes' : 'no').padEnd(7)} ${text}`
  const shown = (value: string | null) => value === null ? 'not known' : value === '' ? 'empty' : quote(value)
  return [
    `rule#${number}${name && `(${name})`}${delegated ? ` of ${delegated}` : ''}${disabled ? ' is disabled' : ''}`,
    ...constraints.map(({ name, wanted, value, holds }) => line(holds, `${name} ${wanted}${holds ? '' : `: it is ${shown(value)}`}`)),
    ...clauses.flatMap(({ condition, holds, values, targets, returns }) => {
      const effects = holds === false ? '' : [targets.length > 0 && `send to ${targets.join(', ')}`, returns && 'return'].filter(Boolean).join(', ')
      return [
        line(holds, `${condition === null ? 'otherwise' : `when ${condition}`}${effects && `  -> ${effects}`}`),
        ...values.map(({ expression, value }) => `            ${expression} is ${shown(value)}`)
      ]
    })
  ]
}
