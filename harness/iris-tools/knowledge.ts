import { fileURLToPath } from 'node:url'
import { z } from 'zod'
import { listRunbooks, searchRunbooks, showRunbook } from '../knowledge/operations.ts'
import { findSkillFolders, readSkillFolder, writeSkillFile, type SkillFile } from '../knowledge/skill-file.ts'
import { listRevisions } from '../knowledge/skills/store.ts'
import type { Ledger } from '../ledger/ledger.ts'
import { Refusal } from '../refusal.ts'
import { defineTool, limitOf, name, required } from './tool.ts'

export const SKILLS_FOLDER = fileURLToPath(import.meta.resolve('#root/harness/iris-tools/skills'))

export const skill = defineTool({
  name: 'skill',
  description: 'List, search or describe skills: those that ship with isaiah, and those that a person accepted.',
  effect: 'reads',
  plain: true,
  input: z.strictObject({ action: z.enum(['list', 'search', 'describe']), name: name.optional(), query: z.string().max(2000).optional() }),
  run ({ action, name, query }, { service }) {
    const skills = offeredSkills(service.ledger)
    if (action === 'describe') {
      const found = skills.find(each => each.name === required(name, 'name'))
      if (!found) throw new Refusal('not_found', `No such skill is accepted. There are: ${skills.map(each => each.name).join(', ')}.`)
      return { name: found.name, markdown: writeSkillFile(found) }
    }
    const words = action === 'search' ? required(query, 'query').toLowerCase().split(/\s+/).filter(Boolean) : []
    const fitting = skills.filter(each => words.every(word => writeSkillFile(each).toLowerCase().includes(word)))
    return { skills: fitting.map(({ name, description }) => ({ name, description })) }
  }
})

export const kb = defineTool({
  name: 'kb',
  description: 'Search runbooks and indexed documentation by symptom or error (recall), list them, or show one by its id or cause.',
  effect: 'reads',
  input: z.strictObject({
    action: z.enum(['recall', 'list', 'show']).default('recall'),
    query: z.string().max(32_000).optional(),
    top_k: limitOf(5, 50),
    id: z.string().max(1000).optional()
  }),
  async run ({ action, query, top_k: limit, id }, { call }) {
    if (action === 'recall') return await call(searchRunbooks, { query: required(query, 'query'), limit })
    if (action === 'show') return await call(showRunbook, { id: required(id, 'id') })
    return { documents: (await call(listRunbooks, {})).documents.map(({ id, kind, title }) => ({ id, kind, title })) }
  }
})

/** A proposal is never offered. An accepted skill takes the place of a shipped one of its name. */
function offeredSkills (ledger: Ledger): SkillFile[] {
  const accepted = listRevisions(ledger).filter(({ status }) => status === 'accepted').map(({ file }) => file)
  return [...new Map([...findSkillFolders(SKILLS_FOLDER).map(readSkillFolder), ...accepted].map(each => [each.name, each])).values()]
}
