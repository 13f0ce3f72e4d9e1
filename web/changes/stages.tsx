import type { VNode } from 'preact'
import { Icon } from '../parts/icon.tsx'

const STAGES = ['Seal', 'Approve', 'Apply', 'Verify']

/** `reached` counts the stages that are done. */
export function Stages ({ reached }: { reached: number }): VNode {
  return (
    <ol class='stages' aria-label='Stages of a change'>
      {STAGES.map((stage, index) => (
        <li key={stage} class={index < reached ? 'good' : index === reached ? 'info' : 'plain'} aria-current={index === reached ? 'step' : undefined}>
          <span class='mark' aria-hidden='true'>{index < reached ? <Icon name='check' /> : index + 1}</span>
          {stage}{index < reached && <span class='unseen'>, done</span>}
        </li>
      ))}
    </ol>
  )
}
