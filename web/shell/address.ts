import { useEffect, useState } from 'preact/hooks'

/** `#/view/path...?query`. Addresses outlive a visit in the browser's history, so they never hold patient data. */
export interface Address { view: string, path: string[], query: URLSearchParams }

type Query = Record<string, string | number | null | undefined>

export function useAddress (): Address {
  const [hash, setHash] = useState(location.hash)
  useEffect(() => {
    const read = (): void => setHash(location.hash)
    read()
    window.addEventListener('hashchange', read)
    return () => window.removeEventListener('hashchange', read)
  }, [])
  const [path = '', query] = hash.replace(/^#\/?/, '').split('?')
  const [view = '', ...rest] = path.split('/').filter(Boolean).map(part => new URLSearchParams(`part=${part}`).get('part') ?? '')
  return { view, path: rest, query: new URLSearchParams(query) }
}

/** `href(['runs', id], { tab: 'audit' })`. Empty values are left out. */
export function href (path: Array<string | number>, query: Query = {}): string {
  const pairs = Object.entries(query).filter(([, value]) => (value ?? '') !== '').map(([name, value]) => [name, String(value)])
  return `#/${path.map(encodeURIComponent).join('/')}${pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : ''}`
}

/** The present address with these parts of its query changed. */
export function hrefWith (changes: Query): string {
  const [path = '', query] = location.hash.split('?')
  return (path || '#/') + href([], { ...Object.fromEntries(new URLSearchParams(query)), ...changes }).slice(2)
}

export const go = (address: string): void => { location.hash = address }
