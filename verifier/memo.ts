/** Computes a view once for each value. Evidence is never changed after it is gathered, so a view cannot go stale. */
export function memoised<K extends object, V> (compute: (key: K) => V): (key: K) => V {
  const known = new WeakMap<K, { view: V }>()
  return key => {
    const entry = known.get(key) ?? { view: compute(key) }
    known.set(key, entry)
    return entry.view
  }
}
