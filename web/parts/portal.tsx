import type { VNode } from 'preact'
import { useVisit } from '../shell/visit.ts'
import { Icon } from './icon.tsx'

const PAGES = {
  session: ['VisualTrace', 'SESSIONID', 'Visual Trace'],
  item: ['MessageViewer', 'SOURCEORTARGET', 'Message Viewer'],
  rule: ['RuleEditor', 'RULE', 'Rule Editor'],
  production: ['ProductionConfig', 'PRODUCTION', 'Management Portal']
} as const

/** The same thing in the Management Portal. The sandbox and exports have none, and then nothing is shown. */
export function PortalLink ({ connection, to, name }: { connection: string, to: keyof typeof PAGES, name: string | number }): VNode | null {
  const { portals } = useVisit().names
  if (!Object.hasOwn(portals, connection)) return null
  const [page, parameter, title] = PAGES[to]
  const address = `${portals[connection]}/EnsPortal.${page}.zen?${parameter}=${encodeURIComponent(name)}`
  return <a class='button quiet' href={address} target='_blank' rel='noopener noreferrer'>{title}<Icon name='out' /></a>
}
