import { useEffect, useState } from 'preact/hooks'

/** The present time in milliseconds, renewed each second while `ticking`. */
export function useNow (ticking = true): number {
  const [, setTicks] = useState(0)
  useEffect(() => {
    const timer = ticking ? window.setInterval(() => setTicks(ticks => ticks + 1), 1000) : undefined
    return () => window.clearInterval(timer)
  }, [ticking])
  return Date.now()
}
