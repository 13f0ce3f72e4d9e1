import type { VNode } from 'preact'
import type { Summary } from '../../harness/triage/incident.ts'
import { Select } from '../parts/controls.tsx'
import { Loaded } from '../parts/states.tsx'
import { count, duration, timeText } from '../parts/text.tsx'
import { Tile, Tiles } from '../parts/tiles.tsx'
import { go, href, hrefWith } from '../shell/address.ts'
import { about, useQuery } from '../shell/query.ts'

const SPANS: Array<[hours: string, title: string]> = [['1', 'Last hour'], ['24', 'Last 24 hours'], ['168', 'Last 7 days'], ['720', 'Last 30 days']]
const compact = new Intl.NumberFormat(undefined, { notation: 'compact' })

export function Figures ({ query }: { query: URLSearchParams }): VNode {
  const hours = SPANS.find(([each]) => each === query.get('hours'))?.[0] ?? '24'
  const connection = query.get('connection') ?? undefined
  const summary = useQuery('incidents.summary', { hours: Number(hours), connection }, { live: about('incident.', 'run.finished'), keep: true })
  const filter = (status: string): string => href(['inbox'], { status, connection, hours: query.get('hours') })
  return (
    <Loaded query={summary}>
      {({ open, waitingForMe, escalated, handledAutomatically, modelRunsSaved, secondsToDecision, cost, failures, ...used }) => (
        <section class='figures' aria-label='Figures'>
          <Tiles>
            <Tile title='Open' value={open} href={filter('open')} />
            <Tile title='Waiting for me' value={waitingForMe} tone={waitingForMe > 0 && 'info'} href={filter('mine')} />
            <Tile title='Escalated' value={escalated} tone={escalated > 0 && 'warn'} href={filter('escalated')} />
            <Tile title='Handled automatically' value={handledAutomatically} href={filter('handled')} />
            <Tile title='Model runs saved' value={modelRunsSaved} />
            <Tile title='Tokens' value={compact.format(used.promptTokens + used.completionTokens)} />
            <Tile title='Median time to decision' value={secondsToDecision === null ? '–' : duration(secondsToDecision * 1000)} />
            {cost && <Tile title={`Cost, ${cost.currency}`} value={cost.amount.toFixed(2)} />}
          </Tiles>
          <div class='tile plot'>
            <div class='row spread'>
              <small>{count(failures.reduce((sum, bucket) => sum + bucket.count, 0), 'failure')}</small>
              <Select label='Time span' value={hours} options={SPANS} onChange={hours => go(hrefWith({ hours }))} />
            </div>
            <Plot failures={failures} />
          </div>
        </section>
      )}
    </Loaded>
  )
}

function Plot ({ failures }: Pick<Summary, 'failures'>): VNode {
  const peak = failures.reduce((most, bucket) => bucket.count > most.count ? bucket : most, { from: '', count: 0 })
  const label = peak.count === 0 ? 'No failures in this time' : `Failures over time. The most, ${peak.count}, from ${timeText(peak.from)}`
  return (
    <>
      <div class='bars' role='img' aria-label={label}>
        {failures.map(({ from, count: failed }) => (
          <span key={from} title={`${count(failed, 'failure')} from ${timeText(from)}`}>
            {failed > 0 && <span style={{ height: `${failed / peak.count * 100}%` }} />}
          </span>
        ))}
      </div>
      <small class='row spread'><span>{timeText(failures[0]?.from ?? '')}</span>{peak.count > 0 && <span>peak {peak.count.toLocaleString()}</span>}<span>now</span></small>
    </>
  )
}
