import type { VNode } from 'preact'
import { Card, More } from '../parts/layout.tsx'
import { Loaded } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'
import { Badge, clipped, count, Prose, Time } from '../parts/text.tsx'
import { Refs } from '../parts/verdicts.tsx'
import type { Output } from '../shell/api.ts'
import { useQuery } from '../shell/query.ts'
import { GAPS } from '../trace/swimlane.tsx'

type Evidence = Output<'runs.evidence'>
interface Line { ref: string, time: string | null, says: string }
interface Group { title: string, lines: Line[], gap?: keyof typeof GAPS }

export function Records ({ runId }: { runId: string }): VNode {
  const evidence = useQuery('runs.evidence', { runId })
  return (
    <Card title='What the verifier read' hint='Where a table has a gap, what is absent from it proves nothing.'>
      <Loaded query={evidence}>
        {evidence => groupsOf(evidence).map(({ title, lines, gap }, index) => (
          <More key={title} open={index === 0} title={<>{title}: {count(lines.length, 'record')} {gap && <Badge tone='warn'>{GAPS[gap]}</Badge>}</>}>
            <Table
              label={title} rows={lines} columns={[
                ['Record', line => <Refs refs={[line.ref]} />],
                ['Time', line => line.time && <Time at={line.time} as='clock' />],
                ['Says', line => <span class='lines'><Prose>{clipped(line.says, 300)}</Prose></span>]
              ]}
            />
          </More>
        ))}
      </Loaded>
    </Card>
  )
}

function groupsOf ({ session, related, nearby, receipts, readings, definitions, search }: Evidence): Group[] {
  const group = <Row,>(title: string, read: { rows: Row[], gap?: Group['gap'] }, line: (row: Row) => Line): Group =>
    ({ title, gap: read.gap, lines: read.rows.map(line) })
  const header = ({ ref, created, source, target, status }: Evidence['session']['headers']['rows'][number]): Line =>
    ({ ref, time: created, says: `${source} → ${target}, ${status}` })
  const log = ({ ref, time, item, type, text }: Evidence['session']['logs']['rows'][number]): Line => ({ ref, time, says: `${item}, ${type}: ${text}` })
  const { productions, rules, transforms, processes, lookups, schemas } = definitions
  return [
    group('Messages', session.headers, header),
    group('Bodies', session.bodies, ({ ref, className, cut }) => ({ ref, time: null, says: cut ? `${className}, cut short` : className })),
    group('Event log', session.logs, log),
    group('Rule log', session.ruleLogs, ({ ref, time, ruleName, reason }) => ({ ref, time, says: `${ruleName}: ${reason}` })),
    group('I/O archive', session.io, ({ ref, received, item }) => ({ ref, time: received, says: item })),
    group('Receipts', receipts, ({ ref, time, target, status, via }) => ({ ref, time, says: `${target}: ${status}, by ${via}` })),
    group('Live state', readings, ({ ref, time, production }) => ({ ref, time, says: `The production was ${production}` })),
    group('Related sessions', related.headers, header),
    group('Nearby messages', nearby.headers, header),
    group('Nearby log', nearby.logs, log),
    group('Search', { rows: search ? [search] : [] }, ({ ref, method, complete }) => ({ ref, time: null, says: `By ${method}; ${complete ? '' : 'not '}complete` })),
    group('Definitions', { rows: [...productions, ...rules, ...transforms, ...processes, ...lookups, ...schemas] },
      ({ ref, name }) => ({ ref, time: null, says: name }))
  ].filter(({ lines, gap }) => lines.length > 0 || gap)
}
