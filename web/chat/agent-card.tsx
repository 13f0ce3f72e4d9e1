import type { VNode } from 'preact'
import type { ChatView } from '../../harness/chat/chat.ts'
import type { Models } from '../../harness/chat/models.ts'
import type { ListedAgent } from '../../harness/chat/operations.ts'
import { Field, Select } from '../parts/controls.tsx'
import { Card, Facts } from '../parts/layout.tsx'
import { Note } from '../parts/states.tsx'
import { count } from '../parts/text.tsx'

interface AgentCardProps { agent: ListedAgent, chat?: ChatView, skills: string[], onSkills (skills: string[]): unknown }

export function AgentCard ({ agent, chat, skills, onSkills }: AgentCardProps): VNode {
  const toggle = (name: string): unknown =>
    onSkills(agent.skills.map(skill => skill.name).filter(each => skills.includes(each) !== (each === name)))
  return (
    <Card title={agent.name} hint={agent.description} class='chat-agent'>
      {agent.error && <Note tone='bad'>{agent.error}</Note>}
      {agent.skills.length > 0 && (
        <fieldset class='chat-skills' disabled={chat?.running}>
          <legend>Skills</legend>
          {agent.skills.map(({ name, description }) => (
            <button key={name} type='button' role='switch' aria-checked={skills.includes(name)} onClick={() => toggle(name)}>
              <span class='chat-switch' /><span><strong>{name}</strong> <small>{description}</small></span>
            </button>
          ))}
        </fieldset>
      )}
      <Names title='Tools' names={agent.tools} none='None' />
      <Names title='Sub-agents' names={agent.subAgents} />
      <Names title='Hands off to' names={agent.handoffs} />
      {chat && (
        <Facts facts={[
          ['Model', chat.model],
          ['Tokens', `${chat.usage.promptTokens.toLocaleString()} in, ${chat.usage.completionTokens.toLocaleString()} out`],
          ['Work', `${count(chat.usage.modelRequests, 'request')}, ${count(chat.usage.toolDispatches, 'tool call')}`]
        ]}
        />
      )}
    </Card>
  )
}

function Names ({ title, names, none }: { title: string, names: string[], none?: string }): VNode | null {
  if (names.length === 0 && !none) return null
  return <div class='chat-names'><h3>{title}</h3>{names.length === 0 ? none : <ul>{names.map(name => <li key={name}>{name}</li>)}</ul>}</div>
}

interface AgentChoiceProps {
  agents: ListedAgent[]
  folder: string
  problems: string[]
  agent: ListedAgent | undefined
  onAgent (name: string): void
  models: Models | undefined
  model: string | undefined
  onModel (name: string): void
}

export function AgentChoice ({ agents, folder, problems, agent, onAgent, models, model, onModel }: AgentChoiceProps): VNode {
  const usable = agents.filter(each => !each.error)
  const faults = [...agents.filter(each => each.error).map(each => `${each.file}: ${each.error}`), ...problems]
  const names = [...new Set([...model ? [model] : [], ...models?.names ?? []])].sort()
  return (
    <Card title='New chat'>
      <div class='fields'>
        <Field label='Agent' hint={<>Your own go in <code>{folder}</code></>}>
          <Select
            label='Agent' value={agent?.name ?? ''} onChange={onAgent}
            options={usable.map(({ name, origin }) => [name, origin === 'example' ? `${name} (example)` : name])}
          />
        </Field>
        <Field label='Model' hint={(model && models?.problem) || 'A chat keeps the model that it began with.'}>
          <Select label='Model' value={model ?? ''} onChange={onModel} options={names.map(name => [name, name])} />
        </Field>
      </div>
      {models && !model && (
        <Note tone='warn'>A chat needs a model, and there is none. {models.problem} Start Ollama and pull one, or set <code>ISAIAH_MODEL</code>.</Note>
      )}
      {faults.length > 0 && (
        <Note tone='bad'><strong>Broken files</strong><ul class='chat-faults'>{faults.map(fault => <li key={fault}>{fault}</li>)}</ul></Note>
      )}
    </Card>
  )
}
