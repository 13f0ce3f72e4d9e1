import { timeOf } from '../../clock.ts'
import { digestOf } from '../../digest.ts'
import { appendEvent } from '../../ledger/events.ts'
import type { Ledger, Schema } from '../../ledger/ledger.ts'
import { Refusal } from '../../refusal.ts'
import type { SkillFile } from '../skill-file.ts'
import { ANY, type Effect, type Procedure, type Revision } from './skill.ts'

export const skillsSchema: Schema = {
  name: 'skills',
  migrations: [`
    CREATE TABLE skill_revisions (
      position INTEGER PRIMARY KEY, revision TEXT NOT NULL UNIQUE, name TEXT NOT NULL, base TEXT, origin TEXT NOT NULL, "from" TEXT NOT NULL,
      proposedBy TEXT NOT NULL, proposedAt TEXT NOT NULL, acceptedBy TEXT, acceptedAt TEXT, procedure TEXT NOT NULL, file TEXT NOT NULL
    ) STRICT;
    CREATE INDEX skill_revisions_name ON skill_revisions (name);
    CREATE TRIGGER skill_revisions_never_change BEFORE UPDATE OF revision, name, base, procedure, file ON skill_revisions
      BEGIN SELECT RAISE(ABORT, 'a revision is immutable'); END;
    CREATE TABLE skills (name TEXT PRIMARY KEY, revision TEXT NOT NULL, task TEXT, production TEXT) STRICT;
    CREATE TABLE skill_evidence (position INTEGER PRIMARY KEY, revision TEXT NOT NULL, runId TEXT NOT NULL, addedAt TEXT NOT NULL) STRICT;
    CREATE INDEX skill_evidence_revision ON skill_evidence (revision);
    CREATE TABLE skill_effects (position INTEGER PRIMARY KEY, revision TEXT NOT NULL, effect TEXT NOT NULL) STRICT;
  `]
}

/** What selecting needs of an accepted skill. */
export interface Scoped { revision: string, name: string, procedure: Procedure }

type Row = Omit<Revision, 'procedure' | 'file'> & { procedure: string, file: string }

const REVISIONS = `
  SELECT r.revision, name, base, origin, "from", proposedBy, proposedAt, acceptedBy, acceptedAt, procedure, file, CASE
    WHEN s.revision = r.revision THEN 'accepted' WHEN acceptedAt IS NOT NULL THEN 'superseded'
    WHEN s.revision IS base THEN 'proposed' ELSE 'stale' END AS status
  FROM skill_revisions r LEFT JOIN skills s USING (name)`

const parsed = (row: Row): Revision => ({ ...row, procedure: JSON.parse(row.procedure), file: JSON.parse(row.file) })

/** Newest first. */
export const listRevisions = (ledger: Ledger, name?: string): Revision[] =>
  ledger.all<Row>(`${REVISIONS} WHERE name = coalesce(?, name) ORDER BY position DESC`, name ?? null).map(parsed)

export function loadRevision (ledger: Ledger, revision: string): Revision {
  const row = ledger.get<Row>(`${REVISIONS} WHERE r.revision = ?`, revision)
  if (!row) throw new Refusal('not_found', 'There is no revision with that id. "isaiah skill list --all" shows them.')
  return parsed(row)
}

/** A revision by its id or, for a skill's name, the accepted one or else the newest. */
export function revisionNamed (ledger: Ledger, idOrName: string): Revision {
  return acceptedRevision(ledger, idOrName) ?? listRevisions(ledger, idOrName)[0] ?? loadRevision(ledger, idOrName)
}

export function acceptedRevision (ledger: Ledger, name: string): Revision | undefined {
  const row = ledger.get<Row>(`${REVISIONS} WHERE name = ? AND s.revision = r.revision`, name)
  return row && parsed(row)
}

/** Those of the named production come before those for any, and then the latest accepted. */
export const acceptedFor = (ledger: Ledger, task: Procedure['task'], production: string): Scoped[] =>
  ledger.all<Pick<Row, 'revision' | 'name' | 'procedure'>>(
    `SELECT revision, s.name, procedure FROM skills s JOIN skill_revisions USING (revision)
     WHERE task = ? AND production IN (?, ?) ORDER BY production = ?, acceptedAt DESC`, task, production, ANY, ANY)
    .map(row => ({ ...row, procedure: JSON.parse(row.procedure) }))

/** Accepted skills with no scope of runs. */
export const acceptedChatSkills = (ledger: Ledger): SkillFile[] =>
  ledger.all<{ file: string }>('SELECT file FROM skills s JOIN skill_revisions USING (revision) WHERE task IS NULL ORDER BY s.name')
    .map(row => JSON.parse(row.file))

/** The waiting proposal that an earlier run made of the same procedure. */
export const proposalOf = (ledger: Ledger, name: string, base: string | null, procedure: Procedure): string | undefined =>
  ledger.get<{ revision: string }>(
    "SELECT revision FROM skill_revisions WHERE name = ? AND base IS ? AND procedure = ? AND origin = 'run' AND acceptedAt IS NULL",
    name, base, JSON.stringify(procedure))?.revision

/** Proposes a file in place of whatever is accepted under its name. The id covers both, so accepting names exactly what was read. */
export function addProposal (ledger: Ledger, proposal: Pick<Revision, 'file' | 'procedure' | 'origin' | 'from' | 'proposedBy'>): string {
  const { file, procedure, origin, from, proposedBy } = proposal
  return ledger.transaction(() => {
    const base = acceptedRevision(ledger, file.name)?.revision ?? null
    const revision = `rev-${digestOf({ file, base }).slice(0, 12)}`
    const { changes } = ledger.run(
      `INSERT OR IGNORE INTO skill_revisions (revision, name, base, origin, "from", proposedBy, proposedAt, procedure, file)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      revision, file.name, base, origin, from, proposedBy, timeOf(ledger.clock), JSON.stringify(procedure), JSON.stringify(file))
    if (changes > 0) appendEvent(ledger, { type: 'skill.proposed', subject: revision, actor: proposedBy, data: { name: file.name, origin } })
    return revision
  })
}

export function markAccepted (ledger: Ledger, { revision, name, procedure }: Revision, actor: string): void {
  ledger.run('INSERT OR REPLACE INTO skills VALUES (?, ?, ?, ?)', name, revision, procedure?.task ?? null, procedure?.production ?? null)
  ledger.run('UPDATE skill_revisions SET acceptedBy = ?, acceptedAt = ? WHERE revision = ?', actor, timeOf(ledger.clock), revision)
}

export function deleteRevision (ledger: Ledger, revision: string): void {
  for (const table of ['skills', 'skill_revisions', 'skill_evidence', 'skill_effects']) ledger.run(`DELETE FROM ${table} WHERE revision = ?`, revision)
}

export function addEvidence (ledger: Ledger, revision: string, runId: string): void {
  ledger.run('INSERT INTO skill_evidence (revision, runId, addedAt) VALUES (?, ?, ?)', revision, runId, timeOf(ledger.clock))
}

export const evidenceCount = (ledger: Ledger, revision: string): number =>
  ledger.get<{ count: number }>('SELECT count(*) AS count FROM skill_evidence WHERE revision = ?', revision)?.count ?? 0

/** The verified runs that followed this procedure, newest first. */
export const evidenceOf = (ledger: Ledger, revision: string, limit: number): Array<{ runId: string, addedAt: string }> =>
  ledger.all('SELECT runId, addedAt FROM skill_evidence WHERE revision = ? ORDER BY position DESC LIMIT ?', revision, limit)

export function addEffect (ledger: Ledger, revision: string, effect: Effect): void {
  ledger.run('INSERT INTO skill_effects (revision, effect) VALUES (?, ?)', revision, JSON.stringify(effect))
}

/** Newest first. Every measurement is kept, so that nobody can pick the best. */
export const effectsOf = (ledger: Ledger, revision: string): Effect[] =>
  ledger.all<{ effect: string }>('SELECT effect FROM skill_effects WHERE revision = ? ORDER BY position DESC', revision).map(row => JSON.parse(row.effect))
