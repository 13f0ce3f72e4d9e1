import type { ComponentChildren, VNode } from 'preact'
import type { Decision } from '../../harness/views/route.ts'
import { Note } from '../parts/states.tsx'
import { Badge, Prose } from '../parts/text.tsx'
import { Marked } from '../parts/verdicts.tsx'

type Evaluated = NonNullable<Decision['evaluation']>

/** Each constraint and condition that was tried, with the values that it saw. */
export function Evaluation ({ evaluation: { trace, doubts, invalid, error } }: { evaluation: Evaluated }): VNode {
  return (
    <>
      {invalid && <Note tone='bad'>The router’s validation refused the message, so it never met the rule. {invalid.code}: <Prose>{invalid.text}</Prose></Note>}
      {error && <Note tone='bad'>The rule raises an error: <Prose>{error}</Prose></Note>}
      <Doubts doubts={doubts} />
      {trace.map((rule, index) => <Rule key={index} rule={rule} />)}
    </>
  )
}

export function Doubts ({ doubts }: Pick<Evaluated, 'doubts'>): VNode | null {
  if (doubts.length === 0) return null
  return <Note tone='warn'><h3>Why it is uncertain</h3><ul>{doubts.map(doubt => <li key={doubt}><Prose>{inOurWords(doubt)}</Prose></li>)}</ul></Note>
}

/** A doubt about uploaded files ends by naming an option of the command. Here it is a field of the form. */
const inOurWords = (doubt: string): string => doubt.replace(/Pass --(source|schema|class|encoding)$/, 'Confirm or correct that under “What the files do not say”.')

function Rule ({ rule: { number, name, disabled, delegated, constraints, clauses } }: { rule: Evaluated['trace'][number] }): VNode {
  return (
    <div class='stack rule'>
      <h3 class='row'>Rule {number}{name && `: ${name}`}{delegated && ` of ${delegated}`}{disabled && <Badge>Disabled</Badge>}</h3>
      <ul class='marked'>
        {constraints.map(({ name, wanted, value, holds }) => (
          <Tried key={name} holds={holds}>
            <code>{name}</code> must be <code>{wanted}</code>
            {holds !== true && <Seen expression={name} value={value} />}
          </Tried>
        ))}
        {clauses.map(({ condition, holds, values, targets, returns }, index) => (
          <Tried key={index} holds={holds}>
            <code>{condition === null ? 'otherwise' : <>when <Prose>{condition}</Prose></>}</code>
            {values.map((seen, place) => <Seen key={place} {...seen} />)}
            {holds !== false && (targets.length > 0 || returns) && (
              <p>
                {targets.length > 0 ? <>{holds ? 'Sends' : 'May send'} to <strong>{targets.join(', ')}</strong></> : 'Sends nothing'}
                {returns && ', and stops'}
              </p>
            )}
          </Tried>
        ))}
      </ul>
    </div>
  )
}

const Tried = ({ holds, children }: { holds: boolean | null, children: ComponentChildren }): VNode =>
  <Marked outcome={holds === null ? 'unknown' : holds ? 'holds' : 'fails'} says={String(holds ?? 'unknown')}>{children}</Marked>

function Seen ({ expression, value }: { expression: string, value: string | null }): VNode {
  return (
    <p class='muted'>
      <code><Prose>{expression}</Prose></code> {value === null ? 'cannot be known' : value === '' ? 'is empty' : <>is <code class='value'><Prose>{value}</Prose></code></>}
    </p>
  )
}
