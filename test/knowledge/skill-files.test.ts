import { execFileSync } from 'node:child_process'
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import fc from 'fast-check'
import t from 'tap'
import { sectionsOf } from '../../harness/knowledge/markdown.ts'
import { findSkillFolders, parseSkillFile, readSkillFolder, writeSkillFile } from '../../harness/knowledge/skill-file.ts'
import { isaiah, temporaryHome } from '../support/home.ts'
import { folderOf } from './support.ts'

const SKILL = '---\nname: hand-over\ndescription: Writes a hand-over.\nmetadata:\n  version: 1.10\n---\n\n# Hand-over\n\nList what is open.\n'
const READ = { name: 'hand-over', description: 'Writes a hand-over.', metadata: { version: '1.10' }, body: '# Hand-over\n\nList what is open.' }

t.test('a SKILL.md reads the same however it was saved', async t => {
  const saved = [SKILL, `\uFEFF${SKILL}`, SKILL.replaceAll('\n', '\r\n'), `\n\n${SKILL}`, SKILL.replaceAll(' ', '\u00A0'), SKILL.replaceAll('\n', '  \n'), SKILL.replace('name:', 'Name:')]
  for (const text of saved) t.same(parseSkillFile(text), READ)
  const root = folderOf({ 'a/skill.md': SKILL, 'a/scripts/run.sh': '', 'b/notes.md': '', '.hidden/SKILL.md': SKILL })
  t.same(findSkillFolders(root).map(readSkillFolder), [READ])
})

t.test('a bad one is refused with its place and the reason', async t => {
  t.throws(() => parseSkillFile('# Only text', 'x/SKILL.md'), { name: 'InputError', message: /^x\/SKILL.md must begin with front matter/ })
  t.throws(() => parseSkillFile(SKILL.replace('hand-over', '../up')), /name: use lower-case/)
  t.throws(() => parseSkillFile(SKILL.replace(/description.*\n/, '')), /description: it is missing/)
  t.throws(() => parseSkillFile(SKILL.replace('Writes', 'Use when: asked')), /line 3.*needs quotes/)
  t.throws(() => readSkillFolder(folderOf({ 'SKILL.md': Buffer.from(`\uFEFF${SKILL}`, 'utf16le') })), /Save it as UTF-8/)
  t.throws(() => readSkillFolder(folderOf({ 'SKILL.md': SKILL.padEnd(200_001) })), /larger than the limit/)
})

t.test('what is written reads back the same, and no text crashes the readers', async t => {
  const line = fc.string({ minLength: 1, maxLength: 40 }).map(text => `a${text}z`)
  const lines = fc.array(fc.oneof(line, fc.constant('---')), { minLength: 1 }).map(each => each.join('\n'))
  const file = fc.record({ name: fc.constant('a-1'), description: lines, metadata: fc.dictionary(line, lines), body: lines })
    .filter(({ description }) => description.length <= 1024)
  const survives = each => JSON.stringify(parseSkillFile(writeSkillFile(each))) === JSON.stringify(each)
  t.doesNotThrow(() => fc.assert(fc.property(file, survives), { seed: 7 }))
  const pieces = fc.array(fc.constantFrom('---', '\n', 'name: a', 'description: ', '&x ', '*x', '[', '{', '? ', '# ', '```', ' ', 'metadata:'))
  t.doesNotThrow(() => fc.assert(fc.property(pieces, each => {
    sectionsOf(each.join(''))
    try {
      return parseSkillFile(`---\n${each.join('')}\n---\n`).name !== ''
    } catch (error) {
      return error.name === 'InputError'
    }
  }), { seed: 7, numRuns: 1000 }))
})

t.test('import and export by folder', async t => {
  const home = temporaryHome()
  const source = folderOf({ 'hand-over/SKILL.md': SKILL, 'hand-over/scripts/run.sh': 'exit 1' })
  const imported = await isaiah(home, ['skill', 'import', source, '--json'])
  t.match(imported.json, [{ name: 'hand-over', status: 'proposed', procedure: null }])
  t.match(imported.stderr, /Left out: .*run\.sh/)
  const { json: { file } } = await isaiah(home, ['skill', 'export', 'hand-over', join(home, 'out'), '--json'])
  t.same(readSkillFolder(join(home, 'out', 'hand-over')), READ)
  writeFileSync(file, 'edited')
  t.match(await isaiah(home, ['skill', 'export', 'hand-over', join(home, 'out')]), { code: 2, stderr: /exists and differs/ })
  t.equal(readFileSync(file, 'utf8'), 'edited')
})

t.test('one bad file imports nothing', async t => {
  const home = temporaryHome()
  t.match(await isaiah(home, ['skill', 'import', folderOf({ 'a/SKILL.md': SKILL, 'b/SKILL.md': 'text' })]), { code: 2, stderr: /b.SKILL\.md/ })
  t.same((await isaiah(home, ['skill', 'list', '--json'])).json, [])
})

t.test('import from a git URL, whose links are not followed', async t => {
  const home = temporaryHome()
  const repository = folderOf({ 'good/hand-over/SKILL.md': SKILL, 'linked/notes.txt': '' })
  symlinkSync(join(folderOf({ 'SKILL.md': SKILL }), 'SKILL.md'), join(repository, 'linked', 'SKILL.md'))
  const git = (...words) => execFileSync('git', ['-C', repository, '-c', 'user.name=test', '-c', 'user.email=test@example.test', ...words])
  git('init', '--quiet', '--initial-branch=reviewed')
  git('add', '.')
  git('commit', '--quiet', '--no-gpg-sign', '-m', 'Add skills')
  const url = pathToFileURL(repository).href
  t.match((await isaiah(home, ['skill', 'import', `${url}#reviewed`, '--path', 'good', '--json'])).json,
    [{ name: 'hand-over', status: 'proposed', from: /^good\/hand-over\/SKILL.md in file:.* at [0-9a-f]{7}/ }])
  t.match(await isaiah(home, ['skill', 'import', url, '--path', 'linked']), { code: 2, stderr: /must begin with front matter/ })
  t.match(await isaiah(home, ['skill', 'import', `${url}-missing`]), { code: 2, stderr: /Cannot clone/ })
})
