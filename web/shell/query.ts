import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { call, type Input, type Name, type Output } from './api.ts'
import { useNotices, type Notice } from './events.ts'
import { useVisit } from './visit.ts'

export interface Query<T> {
  /** The last answer. It stays while a refresh is under way or has failed. */
  data: T | undefined
  error: Error | undefined
  refresh (): void
}

export interface QueryOptions {
  /** Which notices make the answer stale. */
  live? (notice: Notice): boolean
  everyMs?: number
  /** Go on showing the answer to the input before, until the new one comes. For filters, never for a different record. */
  keep?: boolean
}

/** In a storm of events a costly read waits longer, so that an open page leaves the service most of its time. */
const gapAfter = (tookMs: number): number => Math.min(Math.max(tookMs * 5, 250), 2000)

/** Reads an operation, masked or revealed as the page is. A null input reads nothing. */
export function useQuery<N extends Name> (name: N, input: Input<N> | null, { live, everyMs, keep }: QueryOptions = {}): Query<Output<N>> {
  const { reveal } = useVisit()
  const key = JSON.stringify([name, input])
  const [state, setState] = useState<{ key?: string, reveal?: boolean, data?: Output<N>, error?: Error }>({})
  const refresh = useRef(() => {})

  useLayoutEffect(() => {
    if (input === null) return
    const left = new AbortController()
    let busy = false
    let stale = false
    // One request at a time, however fast notices come, and always one more after the last of them.
    const load = async (): Promise<void> => {
      stale = true
      if (busy) return
      busy = true
      while (stale && !left.signal.aborted) {
        stale = false
        const started = performance.now()
        const answer = await call(name, input, { reveal, signal: left.signal }).then(data => ({ data }), (error: Error) => ({ error }))
        if (left.signal.aborted) return
        setState(last => ({ key, reveal, data: last.key === key && last.reveal === reveal ? last.data : undefined, ...answer }))
        await new Promise(resolve => setTimeout(resolve, gapAfter(performance.now() - started)))
      }
      busy = false
    }
    refresh.current = load
    load()
    const timer = everyMs === undefined ? undefined : window.setInterval(() => { if (!document.hidden) load() }, everyMs)
    return () => { left.abort(); window.clearInterval(timer) }
  }, [key, reveal, everyMs])
  useNotices(notice => { if (live && (notice === null || live(notice))) refresh.current() })

  const current = state.key === key
  return { data: current || keep ? state.data : undefined, error: current ? state.error : undefined, refresh: () => refresh.current() }
}

export interface Action<Arguments extends unknown[]> {
  run (...values: Arguments): Promise<void>
  busy: boolean
  error: Error | undefined
}

/** Something that a person sets off. A second press while it runs does nothing. */
export function useAction<Arguments extends unknown[]> (work: (...values: Arguments) => Promise<unknown>): Action<Arguments> {
  const [state, setState] = useState<{ busy: boolean, error?: Error }>({ busy: false })
  const running = useRef(false)
  async function run (...values: Arguments): Promise<void> {
    if (running.current) return
    running.current = true
    setState({ busy: true })
    const error = await work(...values).then(() => undefined, (error: Error) => error)
    running.current = false
    setState({ busy: false, error })
  }
  return { run, busy: state.busy, error: state.error }
}

/** A `live` option: any event whose type begins with one of these features' names. */
export const about = (...features: string[]) => ({ type }: Notice): boolean => features.some(feature => type.startsWith(feature))
