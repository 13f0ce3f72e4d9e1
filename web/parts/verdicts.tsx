import type { ComponentChildren, VNode } from 'preact'
import type { Run } from '../../harness/runs/run.ts'
import { hrefWith } from '../shell/address.ts'
import { Icon, type IconName } from './icon.tsx'
import { Badge, Sentence, words, type Tone } from './text.tsx'

export type Check = Run['checks'][number]

const TRUTHS: Record<Check['outcome'] | Run['verdict'], [Tone, IconName]> = {
  holds: ['good', 'check'],
  fails: ['bad', 'cross'],
  unknown: ['warn', 'question'],
  verified: ['good', 'check'],
  rejected: ['bad', 'cross'],
  inconclusive: ['warn', 'question']
}

const DELIVERIES: Record<Run['delivery'], [Tone, meaning: string]> = {
  'not-sent': ['bad', 'It never left for the destination'],
  refused: ['bad', 'The destination refused it'],
  unknown: ['warn', 'The records cannot tell whether it arrived'],
  'recorded-hop-only': ['warn', 'The engine recorded the hop, which does not prove that it arrived'],
  acknowledged: ['good', 'The destination answered with an acknowledgement that names it'],
  received: ['good', 'The destination\'s own records hold it']
}

export const toneOf = (truth: keyof typeof TRUTHS): Tone => TRUTHS[truth][0]

export function VerdictBadge ({ status = 'finished', verdict }: { status?: Run['status'], verdict: Run['verdict'] }): VNode {
  if (status !== 'finished') return <Badge tone={status === 'running' ? 'info' : status === 'failed' ? 'bad' : 'plain'}>{words(status)}</Badge>
  return <Badge tone={TRUTHS[verdict][0]} icon={TRUTHS[verdict][1]}>{words(verdict)}</Badge>
}

export const DeliveryBadge = ({ level }: { level: Run['delivery'] }): VNode =>
  <span title={DELIVERIES[level][1]}><Badge tone={DELIVERIES[level][0]}>{words(level)}</Badge></span>

/** A tick, cross or question mark. `says` is its meaning for a screen reader. */
export function Mark ({ outcome, says = outcome }: { outcome: Check['outcome'], says?: string }): VNode {
  const [tone, icon] = TRUTHS[outcome]
  return <span class={`mark ${tone}`} role='img' aria-label={says} title={words(says)}><Icon name={icon} /></span>
}

/** A claim that does not hold says so in words, lest it be read as a fact. With `linked`, each check links to its records. */
export function Checks ({ checks, linked }: { checks: Check[], linked?: boolean }): VNode {
  return (
    <ul class='marked'>
      {checks.map(({ claim, outcome, detail, evidence }, index) => (
        <Marked key={index} outcome={outcome}>
          <p>{outcome !== 'holds' && <strong>{outcome === 'fails' ? 'Not so: ' : 'Not known: '}</strong>}<Sentence>{claim}</Sentence></p>
          {detail && outcome !== 'holds' && <p class='muted'><Sentence>{detail}</Sentence></p>}
          {linked && <Refs refs={evidence} />}
        </Marked>
      ))}
    </ul>
  )
}

export const Marked = ({ outcome, says, children }: { outcome: Check['outcome'], says?: string, children: ComponentChildren }): VNode =>
  <li><Mark outcome={outcome} says={says} /><div>{children}</div></li>

export function Refs ({ refs }: { refs: string[] }): VNode | null {
  if (refs.length === 0) return null
  return <span class='refs'>{[...new Set(refs.map(addressable))].map(ref => <a key={ref} href={hrefWith({ record: ref })}>{refTitle(ref)}</a>)}</span>
}

/** A receipt's reference ends in the message's own id, which must stay out of an address. */
const addressable = (ref: string): string => ref.replace(/^(receipt:[^:]*):.*$/s, '$1')

const KINDS: Record<string, string> = { header: 'Message', log: 'Log row', rulelog: 'Rule log', io: 'I/O row', intent: 'Declared intent', class: '' }

export function refTitle (ref: string): string {
  const [kind = '', ...rest] = ref.split(':')
  return `${Object.hasOwn(KINDS, kind) ? KINDS[kind] : words(kind)} ${rest.at(-1) ?? ''}`.trim()
}
