import type { Definitions, Item, ProductionDefinition } from '../definitions/types.ts'
import { commaList, isOn } from '../definitions/xml.ts'
import { actionFor, NEGATIVE_CODES, replyActionsOf, swallowedErrors } from '../reply-actions.ts'
import { effectiveSetting, findRule, namesItems } from '../settings.ts'
import { problem, type Problem } from './problem.ts'

export function inspectProduction (production: ProductionDefinition, definitions: Definitions): Problem[] {
  const names = new Set(production.items.map(item => item.name))
  const twins = [...Map.groupBy(production.items.filter(item => item.enabled), item => item.name)].filter(([, items]) => items.length > 1)
  return [
    ...twins.map(([name]) => problem('duplicate', name, 'Several enabled items have this name, and only one of them can run.')),
    ...production.items.flatMap(item => {
      // Settings are looked up by name, so a view of this item alone keeps its namesakes out, and the search short.
      const alone = { ...definitions, productions: [{ ...production, items: [item] }] }
      return [...inspectLinks(item, names, alone), ...inspectReplies(item, alone)]
    })
  ]
}

function * inspectLinks (item: Item, names: Set<string>, definitions: Definitions): Generator<Problem> {
  const valueOf = (setting: string) => effectiveSetting(definitions, item.name, setting)?.value.trim() ?? ''
  for (const setting of new Set(['TargetConfigNames', 'BadMessageHandler', ...item.settings.map(({ name }) => name).filter(namesItems)])) {
    for (const target of commaList(valueOf(setting)).filter(name => !names.has(name))) {
      yield problem('unknown_target', item.name, `${setting} names ${target}, which is not in the production.${nearMiss(target, names)}`)
    }
  }
  for (const { target } of definitions.processes.find(process => process.name === item.className)?.calls ?? []) {
    if (!target.startsWith('@') && !names.has(target)) {
      yield problem('unknown_target', item.name, `Its process calls ${target}, which is not in the production.${nearMiss(target, names)}`)
    }
  }
  const rule = valueOf('BusinessRuleName')
  if (rule === '') return
  if (!findRule(definitions, rule)) yield problem('not_given', item.name, `Its rule, ${rule}, is not among the files, so it was not checked.`)
  if (!['', '0'].includes(valueOf('Validation')) && valueOf('BadMessageHandler') === '' && !isOn(valueOf('AlertOnBadMessage'))) {
    const setting = effectiveSetting(definitions, item.name, 'Validation')!
    const validation = `Validation is ${setting.value}${setting.layer === 'class-default' ? ' by default' : ''}`
    yield problem('no_bad_message_handler', item.name, `${validation}, with no BadMessageHandler or alert: a refused message is only logged.`)
  }
}

function * inspectReplies (item: Item, definitions: Definitions): Generator<Problem> {
  const actions = replyActionsOf(definitions, item.name)
  for (const entry of actions.skipped) yield problem('bad_reply_action', item.name, `IRIS skips the ReplyCodeActions entry ${entry}.`)
  const ending = (entry: string) => entry.endsWith('=R') ? ' once its retries run out' : ''
  for (const entry of swallowedErrors(actions)) {
    yield problem('swallows_error', item.name, `ReplyCodeActions ${entry} records a message that failed as Completed${ending(entry)}.`)
  }
  if (actions.entries.some(({ code }) => code === 'X') && actionFor(actions, { kind: 'none' }).outcome === 'complete') {
    yield problem('swallows_error', item.name, 'ReplyCodeActions records a message that got no reply as Completed.')
  }
  const completed = NEGATIVE_CODES.map(code => ({ code, ...actionFor(actions, { kind: 'ack', code }) })).filter(each => each.outcome === 'complete')
  for (const [entry, replies] of Map.groupBy(completed, each => each.entry ?? '')) {
    const codes = replies.map(reply => reply.code).join(', ')
    yield problem('swallows_rejection', item.name, `ReplyCodeActions ${entry} records a message rejected with ${codes} as Completed${ending(entry)}.`)
  }
  const getReply = effectiveSetting(definitions, item.name, 'GetReply')
  if (getReply && !isOn(getReply.value) && !/(File|FTP)Operation$/.test(item.className)) {
    yield problem('replies_unread', item.name, 'GetReply is off: no ACK is read, so a rejected message is recorded as Completed.')
  }
}

/** A sentence naming the item that differs only in case or punctuation, if there is one. */
export function nearMiss (name: string, names: Iterable<string>): string {
  const bare = (text: string) => text.toLowerCase().replace(/[^\p{L}\d]/gu, '')
  const near = Iterator.from(names).find(other => bare(other) === bare(name))
  return near ? ` There is an item ${near}.` : ''
}
