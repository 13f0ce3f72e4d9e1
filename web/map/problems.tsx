import type { VNode } from 'preact'
import type { ProductionMap } from '../../harness/views/production-map.ts'
import { Card } from '../parts/layout.tsx'
import { Table } from '../parts/table.tsx'
import { Badge, Prose, words } from '../parts/text.tsx'

export function Problems ({ problems }: Pick<ProductionMap, 'problems'>): VNode | null {
  if (problems.length === 0) return null
  return (
    <Card title='Problems in the configuration' hint='Found by reading it. An error will misroute or lose a message.'>
      <Table
        label='Problems' rows={problems} columns={[
          ['Severity', ({ severity }) => <Badge tone={severity === 'error' ? 'bad' : 'warn'}>{words(severity)}</Badge>],
          ['Where', ({ where }) => <Prose>{where}</Prose>],
          ['Problem', ({ message }) => <span class='lines'><Prose>{message}</Prose></span>]
        ]}
      />
    </Card>
  )
}
