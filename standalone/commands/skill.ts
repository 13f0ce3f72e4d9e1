import type { Command } from 'commander'
import {
  acceptSkillOperation, diffSkill, exportSkill, forgetSkillOperation, importSkill, listSkills, restoreSkillOperation, searchSkills,
  showSkill, type SkillSummary
} from '../../harness/knowledge/skills/operations.ts'
import { withService, type ServiceFlags } from '../command.ts'
import { print, progress } from '../output.ts'
import { readSkillsAt, writeSkillFolder } from './skill-folders.ts'
import { briefEffect, skillLines, skillTable } from './skill-lines.ts'

const NAMED = 'a revision, or a skill\'s name'

export default function (command: Command): void {
  addReading(command)
  addDeciding(command)
  addExchanging(command)
  // So that one set of flags serves a whole demonstration. Skills are in the ledger, and need no sandbox.
  for (const each of command.commands) each.option('--demo', 'accepted, and changes nothing')
}

const inLedger: typeof withService = (flags, work) => withService({ ...flags, demo: false }, work)

function addReading (command: Command): void {
  command.command('list').description('list accepted skills and waiting proposals')
    .option('--all', 'also stale and superseded revisions')
    .action((flags: ServiceFlags & { all?: boolean }) => inLedger(flags, async ({ call }) => {
      print(flags, await call(listSkills, { all: flags.all }), skills =>
        skills.length === 0 ? 'No skills yet. A verified run proposes one: try "isaiah trace --session 2 --demo".' : skillTable(skills))
    }))

  command.command('show').description('show a revision, its evidence and its measured effect').argument('<revision>', NAMED)
    .action((revision: string, flags: ServiceFlags) => inLedger(flags, async ({ call }) => {
      print(flags, await call(showSkill, { revision }), skillLines)
    }))

  command.command('diff').description('show what a revision changes')
    .argument('<revision>', 'alone, it is compared with the accepted revision').argument('[newer]', 'a second revision')
    .action((first: string, second: string | undefined, flags: ServiceFlags) => inLedger(flags, async ({ call }) => {
      const asked = second === undefined ? { revision: first } : { revision: second, against: first }
      print(flags, await call(diffSkill, asked), ({ patch }) => patch.trimEnd())
    }))

  command.command('search').description('find skills by their words').argument('<words...>')
    .action((words: string[], flags: ServiceFlags) => inLedger(flags, async ({ call }) => {
      print(flags, await call(searchSkills, { query: words.join(' ') }), skills => skills.length === 0 ? 'No skill holds those words.' : skillTable(skills))
    }))
}

function addDeciding (command: Command): void {
  const decided = ({ skill: { revision, name, procedure, effect }, changed }: { skill: SkillSummary, changed: boolean }): string[] => [
    changed ? `${revision} is now the accepted revision of ${name}.` : `${revision} was already the accepted revision of ${name}.`,
    ...procedure ? [`Effect: ${effect ? briefEffect(effect) : 'not measured'}.`] : ['It has no scope, so only chat can load it.']
  ]
  command.command('accept').description('put a proposed revision to use').argument('<revision>')
    .action((revision: string, flags: ServiceFlags) => inLedger(flags, async ({ call }) => {
      print(flags, await call(acceptSkillOperation, { revision }), decided)
    }))

  command.command('restore').description('bring back a revision that was accepted before').argument('<revision>')
    .action((revision: string, flags: ServiceFlags) => inLedger(flags, async ({ call }) => {
      print(flags, await call(restoreSkillOperation, { revision }), decided)
    }))

  command.command('forget').description('delete a revision, or a whole skill').argument('<revision>', NAMED)
    .action((revision: string, flags: ServiceFlags) => inLedger(flags, async ({ call }) => {
      print(flags, await call(forgetSkillOperation, { revision }), gone => gone.map(each => `Forgot ${each.revision} of ${each.name} (${each.status}).`))
    }))
}

function addExchanging (command: Command): void {
  command.command('import').description('propose the skills in a folder or a git repository')
    .argument('<place>', 'a SKILL.md, a folder that holds some, or a git URL with an optional #BRANCH')
    .option('--path <folder>', 'the folder within the repository')
    .action((place: string, flags: ServiceFlags & { path?: string }) => inLedger(flags, async ({ call, signal }) => {
      const { files, leftOut } = await readSkillsAt(place, flags.path, signal)
      const skills = await call(importSkill, { files })
      if (leftOut.length > 0) progress(`Only SKILL.md is read, and nothing is run. Left out: ${leftOut.slice(0, 10).join(', ')}${leftOut.length > 10 ? ', ...' : ''}`)
      const waiting = skills.some(skill => skill.status === 'proposed')
      print(flags, skills, () => [...skillTable(skills), ...waiting ? ['', 'Read each with "isaiah skill show". Nothing uses one until it is accepted.'] : []])
    }))

  command.command('export').description('write a revision as FOLDER/NAME/SKILL.md').argument('<revision>', NAMED).argument('[folder]', 'where', '.')
    .action((asked: string, folder: string, flags: ServiceFlags) => inLedger(flags, async ({ call }) => {
      const { revision, name, markdown } = await call(exportSkill, { revision: asked })
      print(flags, { revision, name, file: writeSkillFolder(folder, name, markdown) }, ({ file }) => `Wrote ${file}.`)
    }))
}
