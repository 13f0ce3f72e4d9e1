import { tzOffset } from '@date-fns/tz'
import type { Atelier } from '../../production/read/atelier.ts'
import type { ServerSettings } from '../../production/read/settings.ts'
import type { Source } from '../../production/read/source.ts'
import { tried, type DoctorCheck, type Result } from './check.ts'

export type Live = Source & { atelier: Atelier }

/** From this version a query can be capped at a number of rows. */
const API_VERSION_CAPPED = 6
const SKEW_SECONDS_MAX = 120

/** Stops at the first failure, since each check needs those before it. */
export async function checkServer (source: Live, settings: ServerSettings): Promise<DoctorCheck[]> {
  const steps: Record<string, (source: Live, settings: ServerSettings) => Promise<Result>> = {
    Login: login, Transport: transport, 'API version': apiVersion, Namespace: namespace, Clock: clock, Production: production
  }
  const checks: DoctorCheck[] = []
  for (const [name, step] of Object.entries(steps)) {
    if (checks.at(-1)?.status !== 'failed') checks.push(await tried(name, () => step(source, settings)))
  }
  return checks
}

async function login ({ atelier }: Live, { url, username }: ServerSettings): Promise<Result> {
  const { version, id } = await atelier.info()
  if (id === '') return ['failed', `${url} does not give its instance id, which every plan is bound to.`]
  return ['ok', `${username} at ${url}: ${version}`]
}

async function transport (_: Live, { url, caFile }: ServerSettings): Promise<Result> {
  const { protocol, hostname } = new URL(url)
  if (protocol === 'https:') return ['ok', `TLS, verified${caFile ? ` against ${caFile}` : ''}.`]
  return /^(localhost|127\.[\d.]+|\[::1\])$/.test(hostname)
    ? ['ok', 'Plain HTTP, within this machine.']
    : ['warning', 'Plain HTTP: the password and patient data cross the network unencrypted. Use an https URL.']
}

async function apiVersion ({ atelier }: Live): Promise<Result> {
  const { api } = await atelier.info()
  if (api >= API_VERSION_CAPPED) return ['ok', `Version ${api}.`]
  return ['warning', `Version ${api} is old. Investigations need only version 1, but before ${API_VERSION_CAPPED} the server cannot cap ` +
    'the rows of a query, and before 8 it runs no unit tests. Such a server also checks SQL privileges: grant what is denied below.']
}

async function namespace ({ atelier }: Live, settings: ServerSettings): Promise<Result> {
  const { namespaces, interoperability } = await atelier.info()
  const name = settings.namespace.toUpperCase()
  if (!namespaces.some(each => each.toUpperCase() === name)) {
    return ['failed', `${settings.username} cannot enter ${name}. It can enter: ${namespaces.join(', ') || 'none'}.`]
  }
  return interoperability ? ['ok', name] : ['warning', `${name}, but the server does not list interoperability among its features.`]
}

async function clock (source: Live, { timeZone }: ServerSettings): Promise<Result> {
  const now = new Date(await source.now())
  const skewSeconds = Math.round(Math.abs(now.getTime() - Date.now()) / 1000)
  const { utcOffsetMinutes } = await source.origin()
  const offset = `The server's clock is ${utcOffsetMinutes} minutes ahead of UTC`
  if (timeZone && tzOffset(timeZone, now) !== utcOffsetMinutes) return ['failed', `${offset}, and ${timeZone} is not. Correct timeZone.`]
  if (skewSeconds > SKEW_SECONDS_MAX) return ['warning', `The server's time differs from this machine's by ${skewSeconds} seconds.`]
  return ['ok', `${offset}.${timeZone ? '' : ' Set timeZone, so that times before a change of clocks are right too.'}`]
}

async function production (source: Live): Promise<Result> {
  const { production: name } = await source.origin()
  if (name === '') return ['failed', 'None runs or has run in this namespace, or its status may not be read. Name it as "production".']
  const [{ productions: [defined] }, { rows: [reading] }] = await Promise.all([source.definitions([]), source.readings([])])
  if (!defined) return ['failed', `The class ${name} cannot be read. Check its name, and grant READ on the database that holds the code.`]
  const summary = `${name}, with ${defined.items.length} items,`
  if (reading?.production === 'backup') return ['warning', `${summary} is on a mirror's backup, whose records may lag. Use the primary.`]
  return [reading?.production === 'running' ? 'ok' : 'warning', `${summary} is ${reading?.production ?? 'unknown'}.`]
}
