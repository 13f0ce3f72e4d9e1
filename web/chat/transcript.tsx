import type { VNode } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import type { ChatView, Entry } from '../../harness/chat/chat.ts'
import { Icon } from '../parts/icon.tsx'
import { Markdown } from '../parts/markdown.tsx'
import { Loading, Note } from '../parts/states.tsx'
import { Badge, Code, count, duration, Json, Prose } from '../parts/text.tsx'
import { href } from '../shell/address.ts'
import type { Live } from './live.ts'

type Call = Extract<Entry, { kind: 'tool' }>

/** An entry, with the conversation of the sub-agent that it called. */
interface Item { entry: Entry, inner: Item[] }

/** Nearer to the end than this, the reader is taken to be following. */
const FOLLOWING_PIXELS = 200

export function Transcript ({ chat, writing }: { chat: ChatView, writing: Live['writing'] }): VNode {
  const log = useRef<HTMLDivElement>(null)
  const following = useRef(true)
  useEffect(() => {
    const note = (): void => { following.current = (log.current?.getBoundingClientRect().bottom ?? 0) - innerHeight < FOLLOWING_PIXELS }
    window.addEventListener('scroll', note)
    return () => window.removeEventListener('scroll', note)
  }, [])
  useEffect(() => {
    const asked = chat.entries.at(-1)?.kind === 'user'
    if (following.current || asked) log.current?.parentElement?.scrollIntoView({ block: 'end' })
  }, [chat.entries.length, writing?.text])
  return (
    <div ref={log} class='chat-log stack' role='log' aria-label='Conversation' aria-busy={chat.running}>
      <Items items={nested(chat.entries)} />
      {writing && <Words agent={writing.agent} text={writing.text} depth={writing.depth} />}
      {chat.running && !writing && <Loading>{chat.entries.at(-1)?.depth ? chat.entries.at(-1)?.agent : chat.agent} is working</Loading>}
    </div>
  )
}

/** A sub-agent's entries come before the call that they answer. Until that call is there, they stand by themselves. */
function nested (entries: Entry[]): Item[] {
  const items: Item[] = []
  for (const entry of entries) {
    const start = items.findLastIndex(item => item.entry.depth <= entry.depth) + 1
    items.push({ entry, inner: entry.kind === 'tool' ? items.splice(start) : [] })
  }
  return items
}

const Items = ({ items }: { items: Item[] }): VNode => <>{items.map((item, index) => <One key={index} {...item} />)}</>

function One ({ entry, inner }: Item): VNode | null {
  switch (entry.kind) {
    case 'user':
      return entry.depth === 0
        ? <p class='chat-user lines'><span class='unseen'>You: </span>{entry.text}</p>
        : <p class='chat-step muted'>{entry.agent} is asked: {entry.text}</p>
    case 'reply': return <Words {...entry} />
    case 'draft':
      return <details class='chat-step'><summary><code>draft</code><span>{entry.text}</span></summary><Words {...entry} /></details>
    case 'tool': return entry.name === 'handoff_to_agent' && !entry.refused ? null : <ToolCall call={entry} inner={inner} />
    case 'handoff': return <p class='chat-handoff'>{entry.agent} <Icon name='arrow' /><span class='unseen'>handed off to</span> {entry.to}</p>
    case 'notice': return <Note tone={entry.code === 'masked' ? 'info' : 'warn'}>{entry.message}</Note>
    case 'ended': {
      const { error, usage, durationMs } = entry
      const tokens = `${usage.promptTokens.toLocaleString()} tokens in, ${usage.completionTokens.toLocaleString()} out`
      return (
        <>
          {error && <Note tone={error.code === 'stopped' ? 'plain' : 'bad'}><Prose>{error.message}</Prose></Note>}
          <small class='chat-usage'>
            {[count(usage.modelRequests, 'request'), count(usage.toolDispatches, 'tool call'), tokens, duration(durationMs)].join(' · ')}
          </small>
        </>
      )
    }
  }
}

function Words ({ agent, text, depth, cut }: { agent: string, text: string, depth: number, cut?: boolean }): VNode {
  return (
    <article class={depth === 0 ? 'chat-reply stack' : 'chat-reply chat-inner stack'}>
      <div class='row'><strong>{agent}</strong><Badge tone='model'>Not verified</Badge>{cut && <Badge tone='warn'>Unfinished</Badge>}</div>
      <Markdown>{text}</Markdown>
    </article>
  )
}

function ToolCall ({ call: { name, by, value, text, refused, sent, made }, inner }: { call: Call, inner: Item[] }): VNode {
  const delegated = inner[0]?.entry.agent
  return (
    <>
      <details class='chat-step' open={refused !== null}>
        <summary><code>{delegated ? `asked ${delegated}` : name}</code>{refused && <Badge tone='bad'>{refused}</Badge>}<span>{text}</span></summary>
        <div class='stack'>
          <small>{name}, called by {by === 'model' ? 'the model' : 'code, as one of the agent’s tasks'}</small>
          {!delegated && Object.keys(value as object).length > 0 && <Json label='Arguments' value={value} />}
          {sent && <><small>The server was sent them masked:</small><Json label='Masked arguments' value={sent.value} /></>}
          <Items items={inner} />
          {(!delegated || refused) && <Code label='Result'>{text}</Code>}
        </div>
      </details>
      {made?.planId && <Note tone='info'>A plan is waiting for a person: <a href={href(['changes', made.planId])}>review it</a>. Nothing has changed.</Note>}
    </>
  )
}
