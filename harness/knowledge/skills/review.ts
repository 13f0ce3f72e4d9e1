import { InputError } from '../../../production/model/input-error.ts'
import { digestOf } from '../../digest.ts'
import { appendEvent } from '../../ledger/events.ts'
import type { Ledger } from '../../ledger/ledger.ts'
import { Refusal } from '../../refusal.ts'
import { parseSkillFile } from '../skill-file.ts'
import { procedureOf } from './format.ts'
import type { Revision } from './skill.ts'
import { acceptedRevision, addProposal, deleteRevision, listRevisions, loadRevision, markAccepted } from './store.ts'

/** Tag characters and overrides of direction: a model reads them, and a reviewer cannot. */
const INVISIBLE = /[\u{E0000}-\u{E007F}\u202A-\u202E\u2066-\u2069]/u

/** `changed` is false when it was the accepted revision already. */
export interface Decided { revision: Revision, changed: boolean }

export function acceptSkill (ledger: Ledger, id: string, actor: string): Decided {
  return putInForce(ledger, id, actor, 'skill.accepted', ({ status, name, base }) => {
    const now = acceptedRevision(ledger, name)?.revision ?? null
    if (now === base) return
    if (status === 'superseded') throw new Refusal('skill_superseded', `${id} was accepted once and replaced. "isaiah skill restore ${id}" brings it back.`)
    const since = now ? `${now} has been accepted for ${name}` : 'the revision that it would replace has been forgotten'
    throw new Refusal('skill_stale', `${id} is stale: since it was proposed, ${since}. Run or import it again for a fresh proposal.`)
  })
}

export function restoreSkill (ledger: Ledger, id: string, actor: string): Decided {
  return putInForce(ledger, id, actor, 'skill.restored', ({ acceptedAt }) => {
    if (acceptedAt === null) throw new Refusal('skill_never_accepted', `${id} was never accepted, so there is nothing to restore.`)
  })
}

/** Deletes one revision or, given a skill's name, all of its revisions. No other revision takes the place of an accepted one. */
export function forgetSkill (ledger: Ledger, idOrName: string, actor: string): Revision[] {
  return ledger.transaction(() => {
    const named = listRevisions(ledger, idOrName)
    const revisions = named.length > 0 ? named : [loadRevision(ledger, idOrName)]
    for (const { revision, name, status } of revisions) {
      deleteRevision(ledger, revision)
      appendEvent(ledger, { type: 'skill.forgotten', subject: revision, actor, data: { name, status }, audited: true })
    }
    return revisions
  })
}

/** Proposes every `SKILL.md` or, when one cannot be read, none. One that is accepted as it stands changes nothing. */
export function importSkills (ledger: Ledger, files: Array<{ text: string, from: string }>, actor: string): Revision[] {
  const proposals = files.map(({ text, from }) => {
    const file = parseSkillFile(text, from)
    if (INVISIBLE.test(JSON.stringify(file))) throw new InputError(`${from} holds invisible characters, so it cannot be reviewed. Remove them.`)
    if (/^rev-[0-9a-f]{12}$/.test(file.name)) throw new InputError(`${from}: a skill's name must not look like a revision's id.`)
    return { file, from, procedure: procedureOf(file, from), origin: 'import' as const, proposedBy: actor }
  })
  return ledger.transaction(() => proposals.map(proposal => {
    const accepted = acceptedRevision(ledger, proposal.file.name)
    return accepted && digestOf(accepted.file) === digestOf(proposal.file) ? accepted : loadRevision(ledger, addProposal(ledger, proposal))
  }))
}

/** The state is read and changed under one write lock, so of two rival proposals only one is ever accepted. */
function putInForce (ledger: Ledger, id: string, actor: string, type: string, guard: (revision: Revision) => void): Decided {
  return ledger.transaction(() => {
    const revision = loadRevision(ledger, id)
    if (revision.status === 'accepted') return { revision, changed: false }
    guard(revision)
    const replaced = acceptedRevision(ledger, revision.name)?.revision ?? null
    markAccepted(ledger, revision, actor)
    appendEvent(ledger, { type, subject: id, actor, data: { name: revision.name, replaced }, audited: true })
    return { revision: loadRevision(ledger, id), changed: true }
  })
}
