import { TZDate } from '@date-fns/tz'
import type { Ledger } from '../ledger/ledger.ts'
import type { Service } from '../service.ts'
import { DAYS, type Hours, type InterfaceSettings } from './settings.ts'
import { loadCursor } from './watch/store.ts'

type Limit = InterfaceSettings['limits'][number]

/** What people set for one connection's interfaces, by time. An item's own entries come before those of `*`. */
export interface Schedule {
  items: string[]
  limit<Name extends Exclude<keyof Limit, 'hours'>> (item: string, name: Name, atMs: number): Limit[Name]
  inOutage (item: string, atMs: number): boolean
  contact (item: string, atMs: number): InterfaceSettings['contacts'][number] | undefined
}

export function scheduleOf ({ ledger, config }: Service, connection: string): Schedule {
  const all = listInterfaces(ledger, connection)
  const zone = config.connections[connection]?.server.timeZone ?? loadCursor(ledger, connection)?.utcOffsetMinutes ?? 0
  const of = (item: string): InterfaceSettings[] => [item, '*'].flatMap(name => all.filter(each => each.item === name))
  const applies = (atMs: number) => ({ hours }: { hours?: Hours }): boolean => hours === undefined || isWithin(hours, atMs, zone)
  return {
    items: all.map(each => each.item).filter(item => item !== '*'),
    limit: (item, name, atMs) =>
      of(item).flatMap(each => each.limits).filter(limit => limit[name] !== undefined).find(applies(atMs))?.[name],
    inOutage: (item, atMs) => of(item).flatMap(each => each.outages)
      .some(outage => 'hours' in outage ? applies(atMs)(outage) : Date.parse(outage.from) <= atMs && atMs < Date.parse(outage.to)),
    contact: (item, atMs) => of(item).flatMap(each => each.contacts).find(applies(atMs))
  }
}

/** `zone` is an IANA name, or minutes ahead of UTC. */
export function isWithin ({ days, from, to }: Hours, atMs: number, zone: string | number): boolean {
  const local = typeof zone === 'string' ? new TZDate(atMs, zone) : new TZDate(atMs + zone * 60_000, 'UTC')
  const time = [local.getHours(), local.getMinutes()].map(part => String(part).padStart(2, '0')).join(':')
  const startsOn = (day: number): boolean => days?.some(name => DAYS.indexOf(name) === day % 7) ?? true
  if (from < to) return from <= time && time < to && startsOn(local.getDay())
  return (from <= time && startsOn(local.getDay())) || (time < to && startsOn(local.getDay() + 6))
}

export function listInterfaces (ledger: Ledger, connection: string): InterfaceSettings[] {
  return ledger.all<{ settings: string }>('SELECT settings FROM interfaces WHERE connection = ? ORDER BY item', connection)
    .map(row => JSON.parse(row.settings))
}

export function saveInterface (ledger: Ledger, connection: string, settings: InterfaceSettings): void {
  const { item, limits, outages, contacts } = settings
  if (limits.length + outages.length + contacts.length === 0) ledger.run('DELETE FROM interfaces WHERE connection = ? AND item = ?', connection, item)
  else ledger.run('INSERT OR REPLACE INTO interfaces VALUES (?, ?, ?)', connection, item, JSON.stringify(settings))
}
