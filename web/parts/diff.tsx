import type { VNode } from 'preact'
import { Prose } from './text.tsx'

/** A unified diff. Each line keeps its sign, so colour is never the only cue. */
export function Diff ({ label, patch }: { label: string, patch: string }): VNode {
  const lines = patch.trimEnd().split(/\r?\n/)
  const hunks = lines.slice(Math.max(lines.findIndex(line => line.startsWith('@@')), 0))
  const toneOf = (line: string): string => line.startsWith('+') ? 'good' : line.startsWith('-') ? 'bad' : line.startsWith('@@') ? 'plain' : ''
  return (
    <pre class='code diff' tabIndex={0} role='group' aria-label={label}>
      {hunks.map((line, index) => <span key={index} class={toneOf(line)}><Prose>{line}</Prose>{'\n'}</span>)}
    </pre>
  )
}
