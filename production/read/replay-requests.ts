import type { Window } from '../model/evidence.ts'
import type { Body, Gap, Read } from '../model/records.ts'
import { isTrial } from '../model/replay.ts'
import type { RequestHeader, Source } from './source.ts'
import { LIST_MAX } from './statements.ts'

/** A request to an item, with its body or why that is missing. */
interface Request<Header = RequestHeader> { header: Header, body: Body | Gap }

/** A whole number of the lists by which bodies are read. */
const PAGE_ROWS = 4 * LIST_MAX

/** The requests to one item, newest first. Only the last page has a gap: `cut` when `limit` ended the reading. */
export async function * requestPages (
  source: Source, { target, window, limit }: { target: string, window?: Window, limit: number }
): AsyncGenerator<Read<Request>> {
  const mayHoldTrials = (await source.origin()).kind === 'sandbox'
  let beforeId: number | undefined
  for (let left = limit; ;) {
    const query = { targets: [target], window, beforeId, newestFirst: true, limit: Math.min(PAGE_ROWS, left) }
    const whole = mayHoldTrials ? await source.headers({ ...query, requestsOnly: true }) : undefined
    const { rows, gap } = whole ?? await source.requests(query)
    const requests = await withBodies(source, whole?.rows.filter(header => !isTrial(header)) ?? rows)
    left -= requests.length
    beforeId = rows.at(-1)?.id
    if (gap !== 'cut' || left <= 0 || beforeId === undefined) return yield { rows: requests, gap }
    yield { rows: requests }
  }
}

export async function withBodies<Header extends RequestHeader> (source: Source, headers: Header[]): Promise<Array<Request<Header>>> {
  const classes = new Map<string, { bodies: Map<string, Body>, gap: Gap }>()
  for (const [className, named] of Map.groupBy(headers, header => header.bodyClass)) {
    const { rows, gap = 'purged' } = await source.bodies(className, named.map(header => header.bodyId))
    classes.set(className, { bodies: new Map(rows.map(body => [body.id, body])), gap })
  }
  return headers.map(header => {
    const read = classes.get(header.bodyClass)
    return { header, body: read?.bodies.get(header.bodyId) ?? read?.gap ?? 'purged' }
  })
}
