import type { Definitions } from './definitions/types.ts'
import { commaList, isOn } from './definitions/xml.ts'
import { effectiveSetting, findItem } from './settings.ts'

const DEFAULT_ACTIONS = 'E=F'
const DEFAULT_HL7_ACTIONS = ':?R=RF,:?E=S,:~=S,:?A=C,:*=S,:I?=W,:T?=C'
const ENTRY = /^(E|E#.+|E\*.+|X|:(?:\?[AER]|[IT]\?|[_*~]|\w+))\s*=\s*([CWRSDF]+)$/i

/** `ReplyCodeActions`, read. IRIS logs a warning for each `skipped` entry and goes on without it. */
export interface ReplyActions { entries: Array<{ code: string, actions: string }>, skipped: string[] }

/** What came of one try. An `ack` has MSA-1 as its `code`, or null when the reply has no MSA segment. */
export type Reply =
  | { kind: 'ack', code: string | null, wrongId?: boolean, wrongType?: boolean }
  | { kind: 'error', text: string }
  | { kind: 'none' }

export interface ReplyAction {
  /** It tries again until `FailureTimeout`, and only then comes to `outcome`. */
  retries: boolean
  outcome: 'complete' | 'suspend' | 'disable' | 'fail'
  /** A warning is logged. */
  warns: boolean
  /** The entry that decided, such as `:?R=RF`. Null when the setting has none for this reply, and IRIS's default is assumed. */
  entry: string | null
}

export function parseReplyActions (text: string): ReplyActions {
  const actions: ReplyActions = { entries: [], skipped: [] }
  for (const entry of commaList(text)) {
    const [, code, letters] = ENTRY.exec(entry) ?? []
    if (code && letters) actions.entries.push({ code: code.trim().replace(/^:.*|^./, start => start.toUpperCase()), actions: letters.toUpperCase() })
    else actions.skipped.push(entry)
  }
  return actions
}

/** The reply actions in force for an item, with IRIS's default in place of an empty setting. */
export function replyActionsOf (
  definitions: Definitions, itemName: string
): ReplyActions & { text: string, hl7: boolean, certain: boolean } {
  const setting = effectiveSetting(definitions, itemName, 'ReplyCodeActions')
  const own = setting?.value.trim() ?? ''
  const hl7 = /HL7\.Operation\./.test(findItem(definitions, itemName)?.className ?? '') || /(^|,)\s*:/.test(own)
  const text = own || (hl7 ? DEFAULT_HL7_ACTIONS : DEFAULT_ACTIONS)
  return { ...parseReplyActions(text), text, hl7, certain: setting?.certain ?? false }
}

/** Entries are read left to right, and the first match that does more than warn decides. */
export function actionFor (actions: ReplyActions, reply: Reply): ReplyAction {
  let warning: string | null = null
  let codeMatched = false
  for (const { code, actions: letters } of actions.entries) {
    // `:*` is for codes that no earlier entry named, even one that only warned.
    if (!matches(code, reply) || (code === ':*' && codeMatched)) continue
    codeMatched ||= !/^:[IT]\?$/.test(code)
    const entry = `${code}=${letters}`
    if (/^W+$/.test(letters)) {
      warning ??= entry
      continue
    }
    const outcome = letters.includes('D') ? 'disable' : letters.includes('S') ? 'suspend' : letters.includes('F') ? 'fail' : 'complete'
    // A bare R that runs out warns and completes.
    return { retries: letters.includes('R'), outcome, warns: warning !== null || letters.includes('W') || letters === 'R', entry }
  }
  if (warning !== null) return { retries: false, outcome: 'complete', warns: true, entry: warning }
  if (reply.kind === 'ack') return { ...actionFor(parseReplyActions(DEFAULT_HL7_ACTIONS), reply), entry: null }
  return { retries: false, outcome: 'fail', warns: false, entry: null }
}

/**
 * What a Completed status on this item proves did not happen: a negative ACK or an error (`rejection`), no answer at all (`silence`),
 * an accept that names another message (`wrongId`). Each is true only when the settings are certain and say so.
 */
export function completedRulesOut (definitions: Definitions, itemName: string): { rejection: boolean, silence: boolean, wrongId: boolean } {
  const actions = replyActionsOf(definitions, itemName)
  const getReply = effectiveSetting(definitions, itemName, 'GetReply')
  const readsReplies = !actions.hl7 || (!/\.(File|FTP)Operation$/.test(findItem(definitions, itemName)?.className ?? '') &&
    getReply !== undefined && getReply.certain && isOn(getReply.value))
  if (!actions.certain || !readsReplies) return { rejection: false, silence: false, wrongId: false }
  const stops = (reply: Reply) => {
    const { outcome, entry } = actionFor(actions, reply)
    return outcome !== 'complete' && (entry !== null || reply.kind !== 'ack')
  }
  const errorsStop = swallowedErrors(actions).length === 0
  return {
    rejection: errorsStop && (!actions.hl7 || NEGATIVE_CODES.every(code => stops({ kind: 'ack', code }))),
    silence: errorsStop && stops({ kind: 'none' }),
    wrongId: actions.hl7 && ['AA', 'CA'].every(code => stops({ kind: 'ack', code, wrongId: true }))
  }
}

export const NEGATIVE_CODES = ['AE', 'AR', 'CE', 'CR']

/** The entries under which some error ends as Completed. */
export function swallowedErrors (actions: ReplyActions): string[] {
  const examples = actions.entries.filter(({ code }) => code.startsWith('E')).map(({ code }) => `ERROR ${code.slice(code[2] === '<' ? 2 : 1)}: `)
  const results = examples.map(text => actionFor(actions, { kind: 'error', text }))
  return [...new Set(results.flatMap(({ outcome, entry }) => outcome === 'complete' && entry !== null ? [entry] : []))]
}

function matches (code: string, reply: Reply): boolean {
  if (reply.kind === 'none') return code === 'X' || code === 'E'
  if (reply.kind === 'error') {
    if (code.startsWith('E*')) return reply.text.includes(code.slice(2))
    if (code.startsWith('E#')) return ['#', ' ', '>'].some(before => reply.text.includes(`${before}${code.slice(2)}:`))
    return code === 'E'
  }
  if (code === ':I?') return reply.wrongId === true
  if (code === ':T?') return reply.wrongType === true
  if (reply.code === null) return code === ':~'
  if (code.startsWith(':?')) return reply.code.length === 2 && reply.code.endsWith(code.slice(2))
  return code === ':*' || code === `:${reply.code || '_'}`
}
