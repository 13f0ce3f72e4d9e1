import { AtelierFault } from './atelier-fault.ts'
import { connect } from './iris.ts'
import { stateOf } from './live-state.ts'
import type { ServerSettings } from './settings.ts'
import type { Source } from './source.ts'
import { PRODUCTION_STATUS } from './statements.ts'

type Member = ReturnType<typeof connect>

/** How long a member is taken for the primary before it is asked again. */
const TRUSTED_MS = 2000

/** Reads from whichever member of a mirror set is the primary. With none it reads a backup, whose records `gather` marks as lagging. */
export function connectToPrimary (settings: ServerSettings, mirrors: string[]): Source & { sent: Member['atelier']['sent'] } {
  let members = membersOf(settings, mirrors)
  const { atelier, ...reads } = members[0]!
  if (mirrors.length === 0) return { ...members[0]!, sent: atelier.sent }
  const total = (name: 'statements' | 'requests'): number => members.reduce((sum, member) => sum + member.atelier.sent[name], 0)
  let choice: { member: Promise<Member>, untilMs: number } | undefined

  async function choose (): Promise<Member> {
    const member = await primaryAmong(members)
    members = [member, ...members.filter(other => other !== member)]
    return member
  }

  const following = <Name extends keyof Source>(name: Name): Source[Name] => (async (...given: unknown[]) => {
    if (!choice || performance.now() > choice.untilMs) choice = { member: choose(), untilMs: performance.now() + TRUSTED_MS }
    try {
      return await Reflect.apply((await choice.member)[name], undefined, given)
    } catch (error) {
      choice = undefined
      throw error
    }
  }) as Source[Name]

  return {
    ...Object.fromEntries(Object.keys(reads).map(name => [name, following(name as keyof Source)])) as unknown as Source,
    sent: { get statements () { return total('statements') }, get requests () { return total('requests') } },
    close: async () => { await Promise.all(members.map(member => member.close())) }
  }
}

/** The settings that reach the primary now, or else a backup. */
export async function primarySettings (settings: ServerSettings, mirrors: string[]): Promise<ServerSettings> {
  if (mirrors.length === 0) return settings
  const members = membersOf(settings, mirrors)
  try {
    return { ...settings, url: [settings.url, ...mirrors][members.indexOf(await primaryAmong(members))]! }
  } finally {
    await Promise.all(members.map(member => member.close()))
  }
}

const isBackup = async (atelier: Member['atelier']): Promise<boolean> =>
  stateOf(await atelier.query(PRODUCTION_STATUS.sql), undefined) === 'backup'

const membersOf = (settings: ServerSettings, mirrors: string[]): Member[] =>
  [settings.url, ...mirrors].map(url => connect({ ...settings, url }))

async function primaryAmong (members: Member[]): Promise<Member> {
  let backup: Member | undefined
  let fault: unknown
  for (const member of members) {
    try {
      if (!await isBackup(member.atelier)) return member
      backup ??= member
    } catch (error) {
      if (!(error instanceof AtelierFault)) throw error
      fault ??= error
    }
  }
  if (backup) return backup
  throw fault
}
