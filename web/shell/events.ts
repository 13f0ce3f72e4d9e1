import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks'

/** Something happened. It carries no data: ask again. */
export interface Notice { id: number, type: string, subject: string }

/** Null means that notices may have been missed. */
type Listener = (notice: Notice | null) => void

const RETRY_MS = 3000
/** Reading causes these, so answering one with a read would never end. */
const ECHOES = new Set(['data.viewed', 'operation.refused'])

const listeners = new Set<Listener>()

export function useNotices (listener: Listener): void {
  const latest = useRef(listener)
  latest.current = listener
  useLayoutEffect(() => {
    const relay: Listener = notice => latest.current(notice)
    listeners.add(relay)
    return () => { listeners.delete(relay) }
  }, [])
}

/** Holds the page's one stream, and says whether it is broken. A hidden tab lets go: a browser has six connections for all its tabs. */
export function useEventStream (afterId: number, onBreak: () => void): boolean {
  const [broken, setBroken] = useState(false)
  useEffect(() => {
    let stream: EventSource | undefined
    let retry: number | undefined
    // The first stream begins where the page did. A later one may be far behind, so everything is read again instead.
    let first = true
    const stop = (): void => { stream?.close(); window.clearTimeout(retry) }
    const connect = (): void => {
      stop()
      const gapless = first
      first = false
      if (document.hidden) return
      stream = new EventSource(gapless ? `api/events?after=${afterId}` : 'api/events')
      stream.onopen = () => {
        setBroken(false)
        if (!gapless) listeners.forEach(listener => listener(null))
      }
      stream.onerror = () => { stop(); setBroken(true); onBreak(); retry = window.setTimeout(connect, RETRY_MS) }
      stream.onmessage = ({ data }) => {
        const notice: Notice = JSON.parse(data)
        if (!ECHOES.has(notice.type)) listeners.forEach(listener => listener(notice))
      }
    }
    connect()
    document.addEventListener('visibilitychange', connect)
    return () => { stop(); document.removeEventListener('visibilitychange', connect) }
  }, [])
  return broken
}
