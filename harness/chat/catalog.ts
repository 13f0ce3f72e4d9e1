import { existsSync, readdirSync } from 'node:fs'
import { join, parse } from 'node:path'
import { fileURLToPath } from 'node:url'
import { InputError } from '../../production/model/input-error.ts'
import { readTextFile } from '../knowledge/files.ts'
import { findSkillFolders, readSkillFolder, type SkillFile } from '../knowledge/skill-file.ts'
import { acceptedChatSkills } from '../knowledge/skills/store.ts'
import { messageOf, Refusal } from '../refusal.ts'
import type { Service } from '../service.ts'
import { nameOfFile, parseAgent, type Agent } from './agent-file.ts'
import { INCIDENT_TOOLS } from './tools/incident.ts'
import { parseServers, type Server } from './tools/servers.ts'
import { teamToolNames } from './tools/team.ts'

export const DEFAULT_AGENT = 'incident-assistant'

/** Agents' files, with `skills/`, `tools/` and `mcp.json` beside them. */
export interface AgentFolder {
  directory: string
  /** Where its modules are, when a build has put them elsewhere. */
  modules?: string
  /** For `${NAME}` in its `mcp.json`, where the environment has no such variable. */
  variables?: Record<string, string>
}

export type Origin = 'shipped' | 'example' | 'site'

export interface Skill { name: string, description: string, instructions: string }

/** `agent` is null when the file is broken, and `error` then says why. */
export interface AgentFile { name: string, file: string, origin: Origin, agent: Agent | null, error: string | null }

export interface Catalog {
  files: AgentFile[]
  /** Those that can be used. */
  agents: Map<string, Agent>
  skills: Map<string, Skill>
  sources: Map<string, Server | { file: string }>
  /** Skills and server lists that could not be read. */
  problems: string[]
}

const FILE_BYTES_MAX = 200_000
const MODULE = /(?<!\.d)\.m?[jt]s$/

export const siteFolder = (home: string): string => join(home, 'agents')

/** Read afresh at each use, so a new file needs no restart. A site's agent, skill or source replaces ours of the same name. */
export function readCatalog ({ home, ledger, exampleAgents }: Service): Catalog {
  const catalog: Catalog = { files: [], agents: new Map(), skills: new Map(), sources: new Map(), problems: [] }
  readFolder(catalog, 'shipped', { directory: fileURLToPath(import.meta.resolve('#root/harness/chat/agents')) })
  if (exampleAgents) readFolder(catalog, 'example', exampleAgents)
  acceptedChatSkills(ledger).forEach(skill => addSkill(catalog, skill))
  readFolder(catalog, 'site', { directory: siteFolder(home) })
  for (const file of catalog.files) {
    file.error ??= file.agent && (faultsOf(file.agent, catalog).join(' ') || null)
    if (file.error) file.agent = null
    if (file.agent) catalog.agents.set(file.name, file.agent)
  }
  return catalog
}

export function agentNamed ({ agents, files }: Catalog, name: string): Agent {
  const agent = agents.get(name)
  if (agent) return agent
  const broken = files.find(file => file.name === name)
  if (broken) throw new InputError(`${broken.file} is broken. ${broken.error}`)
  throw new Refusal('not_found', `There is no agent of that name. There are: ${[...agents.keys()].join(', ')}.`)
}

export function checkSkills (agent: Agent, skills: string[]): string[] {
  const stranger = skills.find(name => !agent.skills.includes(name))
  if (stranger !== undefined) throw new InputError(`${agent.name} has no skill ${stranger}. It has: ${agent.skills.join(', ') || 'none'}.`)
  return [...new Set(skills)]
}

function readFolder (catalog: Catalog, origin: Origin, folder: AgentFolder): void {
  const { directory, modules = join(directory, 'tools'), variables = {} } = folder
  const files = namesIn(directory).filter(name => /\.md$/i.test(name) && !/^readme\./i.test(name)).map(name => readAgent(directory, name, origin))
  for (const [name, same] of Map.groupBy(files, file => file.name)) {
    if (same.length > 1) for (const file of same) file.error ??= `${same.map(each => parse(each.file).base).join(' and ')} are both named ${name}.`
  }
  catalog.files = [...catalog.files.filter(earlier => !files.some(file => file.name === earlier.name)), ...files]

  const attempt = (read: () => void, where = ''): void => {
    try {
      read()
    } catch (error) {
      catalog.problems.push(`${where}${messageOf(error)}`)
    }
  }
  const skills = join(directory, 'skills')
  for (const each of existsSync(skills) ? findSkillFolders(skills) : []) attempt(() => addSkill(catalog, readSkillFolder(each)))
  for (const name of namesIn(modules).filter(each => MODULE.test(each))) {
    catalog.sources.set(parse(name).name, { file: join(modules, name) })
  }
  const servers = join(directory, 'mcp.json')
  if (!existsSync(servers)) return
  attempt(() => {
    for (const [name, server] of Object.entries(parseServers(readTextFile(servers, FILE_BYTES_MAX)))) {
      catalog.sources.set(name, { ...server, directory, variables })
    }
  }, `${servers}: `)
}

function addSkill ({ skills }: Catalog, { name, description, body }: SkillFile): void {
  skills.set(name, { name, description, instructions: body })
}

const namesIn = (directory: string): string[] =>
  existsSync(directory) ? readdirSync(directory).filter(name => !/^[.~]/.test(name)).sort() : []

function readAgent (directory: string, fileName: string, origin: Origin): AgentFile {
  const file = join(directory, fileName)
  try {
    const agent = parseAgent(readTextFile(file, FILE_BYTES_MAX), fileName)
    return { name: agent.name, file, origin, agent, error: null }
  } catch (error) {
    return { name: nameOfFile(fileName), file, origin, agent: null, error: messageOf(error) }
  }
}

/** What the file names and nothing provides. Whether a module or server has a tool shows only when it is started. */
function faultsOf (agent: Agent, { files, skills, sources, problems }: Catalog): string[] {
  const names = [...agent.tools.map(toolName), ...teamToolNames(agent)]
  const unread = problems.length > 0 ? ` (${problems.join(' ')})` : ''
  const toolFault = (id: string): string[] => {
    const [source = '', name] = id.split('/')
    if (name === undefined) return INCIDENT_TOOLS.includes(id) ? [] : [`isaiah has no tool ${id}; a module's or a server's is written SOURCE/TOOL.`]
    if (name === '' || name.includes('*')) return [`Name each tool of ${source} that the agent may use.`]
    return sources.has(source) ? [] : [`There is no tools/${source}.ts, and no server ${source} in mcp.json${unread}.`]
  }
  return [...new Set([
    ...agent.tools.flatMap(toolFault),
    ...names.filter((name, index) => names.indexOf(name) !== index).map(name => `It has two tools named ${name}.`),
    ...agent.skills.filter(name => !skills.has(name)).map(name => `There is no skill ${name}${unread}.`),
    ...[...agent.subAgents, ...agent.handoffs].filter(name => !files.some(file => file.name === name)).map(name => `There is no agent ${name}.`),
    ...agent.handoffs.includes(agent.name) ? ['It cannot hand off to itself.'] : [],
    ...agent.tasks.flatMap(({ tool }) => tool === undefined || [...agent.tools, ...names].includes(tool) ? [] : [`A task uses ${tool}, which the agent lacks.`])
  ])]
}

const toolName = (id: string): string => id.replace(/^[^/]*\//, '')
