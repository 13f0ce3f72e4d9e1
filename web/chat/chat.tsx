import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { ChatView } from '../../harness/chat/chat.ts'
import type { ListedAgent } from '../../harness/chat/operations.ts'
import { Page } from '../parts/layout.tsx'
import { Failure, Loaded, Loading, Note } from '../parts/states.tsx'
import { go, href, type Address } from '../shell/address.ts'
import { call } from '../shell/api.ts'
import { useAction, useQuery } from '../shell/query.ts'
import { useVisit, VisitContext } from '../shell/visit.ts'
import { AgentCard, AgentChoice } from './agent-card.tsx'
import './chat.css'
import { Composer } from './composer.tsx'
import { forgetEnded, send, useLive } from './live.ts'
import { RecentChats } from './recent.tsx'
import { Transcript } from './transcript.tsx'

const DEFAULT_AGENT = 'incident-assistant'

/** `#/chat` begins one, with `?run=` about an investigation and `?agent=` with that agent; `#/chat/ID` reopens one. */
export function Chat ({ path: [chatId], query }: Pick<Address, 'path' | 'query'>): VNode {
  const visit = useVisit()
  const agents = useQuery('agents.list', {}, { everyMs: 5000 })
  // Masked, a conversation cannot be read. It is the reader's own, and each reading is audited.
  return (
    <VisitContext.Provider value={{ ...visit, reveal: true }}>
      <Page
        title='Chat' lead='A model’s words, never verified. Your chats are yours alone; they show patient data, and opening them is audited.'
        actions={chatId && <a class='button' href={href(['chat'])}>New chat</a>}
      >
        <Loaded query={agents}>
          {listed => chatId
            ? <OpenChat key={chatId} chatId={chatId} agents={listed.agents} />
            : <NewChat key={query.toString()} runId={query.get('run') ?? undefined} wanted={query.get('agent')} {...listed} />}
        </Loaded>
      </Page>
    </VisitContext.Provider>
  )
}

interface NewChatProps { runId?: string, wanted: string | null, agents: ListedAgent[], folder: string, problems: string[] }

function NewChat ({ runId, wanted, agents, folder, problems }: NewChatProps): VNode {
  const models = useQuery('chat.models', {})
  const [name, setName] = useState(wanted ?? DEFAULT_AGENT)
  const [chosenModel, setModel] = useState<string>()
  const [skills, setSkills] = useState<string[]>([])
  const agent = agents.find(each => each.name === name && !each.error) ?? agents.find(each => !each.error)
  const model = chosenModel ?? agent?.model ?? models.data?.configured ?? models.data?.names[0]
  const begin = async (text: string): Promise<void> => go(href(['chat', await send({ text, agent: agent?.name, model, runId, skills })]))
  return (
    <div class='chat'>
      <div class='stack'>
        {runId && <About runId={runId} />}
        <AgentChoice
          agents={agents} folder={folder} problems={problems} agent={agent} onAgent={each => { setName(each); setSkills([]) }}
          models={models.data} model={model} onModel={setModel}
        />
        <Composer examples={agent?.examples ?? []} onSend={begin} />
      </div>
      <aside class='stack'>
        {agent && <AgentCard agent={agent} skills={skills} onSkills={setSkills} />}
        <RecentChats />
      </aside>
    </div>
  )
}

function OpenChat ({ chatId, agents }: { chatId: string, agents: ListedAgent[] }): VNode {
  const live = useLive(chatId)
  const [polling, setPolling] = useState(false)
  const following = live?.chat.running === true
  const saved = useQuery('chat.show', { chatId }, {
    live: ({ subject, type }) => subject === chatId && type.startsWith('chat.') && !following,
    // A process that dies sends no notice.
    everyMs: polling ? 5000 : undefined
  })
  useEffect(() => setPolling(!following && saved.data?.running === true), [following, saved.data])
  useEffect(() => { if (!following) saved.refresh() }, [following])
  const caughtUp = live !== undefined && saved.data?.running === false && saved.data.updatedAt >= live.chat.updatedAt
  useEffect(() => { if (caughtUp) forgetEnded(chatId) }, [caughtUp, following])
  useEffect(() => () => forgetEnded(chatId), [])

  const chat = live?.chat ?? saved.data
  if (!chat) return saved.error ? <Failure error={saved.error} /> : <Loading />
  const agent = agents.find(each => each.name === chat.agent)
  const said = chat.entries.flatMap(entry => entry.kind === 'user' ? [entry.text] : [])
  const examples = agents.find(each => each.name === chat.entries[0]?.agent)?.examples.filter(each => !said.includes(each)) ?? []
  return (
    <div class='chat'>
      <div class='stack'>
        {chat.runId && <About runId={chat.runId} scoped={chat.scoped} />}
        <Transcript chat={chat} writing={live?.writing ?? null} />
        {!live && <Failure error={saved.error} retry={saved.refresh} />}
        <Composer
          examples={chat.running ? [] : examples} onSend={text => send({ chatId, text })}
          onStop={chat.running ? () => call('chat.stop', { chatId }) : undefined}
        />
      </div>
      <aside class='stack'>
        {agent ? <ChatAgent agent={agent} chat={chat} /> : <Note tone='bad'>The file of {chat.agent} is gone.</Note>}
        <RecentChats current={chatId} />
      </aside>
    </div>
  )
}

/** A switch shows what the service last said, never what was merely clicked. */
function ChatAgent ({ agent, chat }: { agent: ListedAgent, chat: ChatView }): VNode {
  const [confirmed, setConfirmed] = useState<{ over: ChatView, skills: string[] }>()
  const change = useAction(async (skills: string[]) => setConfirmed({ over: chat, ...await call('chat.skills', { chatId: chat.chatId, skills }) }))
  const skills = confirmed?.over === chat ? confirmed.skills : chat.skills
  return (
    <>
      <AgentCard agent={agent} chat={chat} skills={skills} onSkills={change.run} />
      <Failure error={change.error} />
    </>
  )
}

function About ({ runId, scoped = true }: { runId: string, scoped?: boolean }): VNode {
  return (
    <Note tone='info'>
      About <a href={href(['runs', runId])}>{runId}</a>, where the verdict is.{scoped && ' This chat can reach no other message.'}
    </Note>
  )
}
