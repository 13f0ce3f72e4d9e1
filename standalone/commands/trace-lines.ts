import type { Run } from '../../harness/runs/run.ts'
import type { Trace } from '../../harness/runs/trace.ts'
import { table } from '../output.ts'

type Hop = Trace['hops'][number]

const DEPTH_DRAWN_MAX = 12

export function traceHeadline (verdict: Run['verdict'], { cited }: Trace): string {
  if (!cited) return 'INCONCLUSIVE: no last hop was cited.'
  if (verdict === 'verified') return `VERIFIED: the last recorded hop is ${cited.header}, to ${cited.target}.`
  if (verdict === 'rejected') return `REJECTED: the second read contradicts ${cited.header}, to ${cited.target}, as the last hop.`
  return `INCONCLUSIVE: the second read could not confirm ${cited.header} as the last hop.`
}

/** The requests as a tree: each hangs from the latest earlier one that went to its source. */
export function hopLines ({ hops, cited }: Trace): string[] {
  const requests = hops.filter(hop => hop.type === 'request')
  const children = Map.groupBy(requests, hop => requests.findLast(earlier => earlier.id < hop.id && earlier.target === hop.source))
  const draw = (hop: Hop, indent: string, last: boolean): string[][] => {
    const response = hops.find(each => each.type === 'response' && each.correspondingId === hop.id)
    const notes = [response && `${response.isError ? 'error response' : 'response'} ${response.ref}`, hop.ref === cited?.header && '<- cited']
    const deeper = indent.length < DEPTH_DRAWN_MAX * 4 ? indent + (last ? '    ' : '│   ') : indent
    return [
      [`${indent}${last ? '└' : '├'}─> ${hop.target}`, hop.ref, hop.created, hop.status, notes.filter(Boolean).join('  ')],
      ...(children.get(hop) ?? []).flatMap((child, index, all) => draw(child, deeper, index === all.length - 1))
    ]
  }
  return table([...Map.groupBy(children.get(undefined) ?? [], hop => hop.source)].flatMap(([source, firsts]) =>
    [[source], ...firsts.flatMap((hop, index) => draw(hop, '', index === firsts.length - 1))]))
}
