import type { VNode } from 'preact'
import { useMemo, useRef, useState } from 'preact/hooks'
import type { TraceStep } from '../../harness/views/steps.ts'
import type { Arrow, Swimlane as Lanes } from '../../harness/views/swimlane.ts'
import { Button } from '../parts/controls.tsx'
import { Note } from '../parts/states.tsx'
import { Badge, Prose, Time, words, type Tone } from '../parts/text.tsx'
import { href, hrefWith } from '../shell/address.ts'

export const GAPS: Record<NonNullable<Lanes['gap']>, string> = {
  'not-kept': 'Not kept', purged: 'Partly purged', cut: 'Too many to read', denied: 'Reading was denied', unavailable: 'Could not be read'
}

/** As in trace.css. Rows are of one height so that only those in sight need be drawn. */
const ROW_PX = 44
const ROWS_AROUND = 25

const isTrouble = ({ isError, status }: Arrow): boolean => isError || ['error', 'suspended', 'aborted'].includes(status)

export function Swimlane ({ swimlane: { lanes, arrows, steps, gap } }: { swimlane: Lanes }): VNode {
  const rows = useMemo(() => interleaved(arrows, steps), [arrows, steps])
  const [firstInSight, setFirstInSight] = useState(0)
  const window = useRef<HTMLDivElement>(null)
  const start = Math.max(firstInSight - ROWS_AROUND, 0)
  const troubles = rows.flatMap((row, index) => 'id' in row && isTrouble(row) ? [index] : [])
  const scrollTo = (index: number): void => window.current?.scrollTo({ top: index * ROW_PX })
  const sought = useRef(-1)
  const seek = (): void => scrollTo(sought.current = troubles.find(index => index > sought.current) ?? troubles[0]!)
  return (
    <>
      {gap && <Note tone='warn'>{GAPS[gap]}: some of this session’s messages are not shown.</Note>}
      {rows.length > ROWS_AROUND && (
        <div class='row'>
          {troubles.length > 0 && <Button onClick={seek}>Next failure ({troubles.length})</Button>}
          <Button onClick={() => scrollTo(rows.length)}>To the end</Button>
        </div>
      )}
      <div class='swimlane' ref={window} onScroll={event => setFirstInSight(Math.floor(event.currentTarget.scrollTop / ROW_PX))}>
        <div style={{ '--lanes': lanes.length }}>
          <div class='lanes' aria-hidden='true'>
            {lanes.map(({ item, type }) => <p key={item} title={item}><strong>{item}</strong><small>{type === 'unknown' ? '' : type}</small></p>)}
          </div>
          <ol style={{ height: `${rows.length * ROW_PX}px`, paddingTop: `${start * ROW_PX}px` }}>
            {rows.slice(start, firstInSight + 2 * ROWS_AROUND).map((row, index) => (
              <li key={start + index} aria-posinset={start + index + 1} aria-setsize={rows.length}>
                {'id' in row ? <ArrowRow arrow={row} lanes={lanes} /> : <StepRow step={row} />}
              </li>
            ))}
          </ol>
        </div>
      </div>
    </>
  )
}

/** Messages keep the order of their ids, whatever their clocks say. */
function interleaved (arrows: Arrow[], steps: TraceStep[]): Array<Arrow | TraceStep> {
  const waiting = [...steps]
  const rows: Array<Arrow | TraceStep> = []
  for (const arrow of arrows) {
    while (rows.length > 0 && waiting[0] && waiting[0].time <= arrow.created) rows.push(waiting.shift()!)
    rows.push(arrow)
  }
  return rows.concat(waiting)
}

function ArrowRow ({ arrow, lanes }: { arrow: Arrow, lanes: Lanes['lanes'] }): VNode {
  const { id, from, to, type, status, created, isError, resend } = arrow
  const state = isError ? 'error' : status
  const tone: Tone = isTrouble(arrow) ? 'bad' : status === 'completed' ? resend ? 'info' : 'plain' : 'warn'
  const kind = resend ? 'resend' : type
  const place = { left: `${(Math.min(from, to) + 0.5) / lanes.length * 100}%`, width: `${(Math.abs(to - from) || 0.4) / lanes.length * 100}%` }
  return (
    <a href={hrefWith({ record: `header:${id}` })}>
      <Time at={created} as='clock' />
      <span class='track'>
        <span class={`arrow ${tone} ${type} ${to <= from ? 'leftward' : ''}`} style={place}>
          <span>{id} {state === 'completed' ? kind : resend ? `resend, ${state}` : state}</span>
        </span>
        <span class='unseen'> from {lanes[from]?.item} to {lanes[to]?.item}</span>
      </span>
    </a>
  )
}

function StepRow ({ step }: { step: TraceStep }): VNode {
  const { time, stage, actor, summary, runId, planId, incidentId } = step
  const path = planId ? ['changes', planId] : runId ? ['runs', runId] : ['inbox', incidentId ?? '']
  return (
    <a class='step' href={href(path)} title={summary}>
      <Time at={time} as='clock' />
      <span><Badge tone='info'>{stage === 'end' ? 'Change' : words(stage)}</Badge> <Prose>{summary}</Prose> <span class='muted'>· {actor}</span></span>
    </a>
  )
}
