import { z } from 'zod'
import { quote } from '../../production/model/sensitive.ts'
import { CAUSES } from '../../verifier/causes.ts'
import type { CauseId, Proposal, Subject } from '../../verifier/types.ts'
import type { Case } from './evidence-tools.ts'
import type { Fact } from './facts/fact.ts'
import { nearestFacts } from './shortlist.ts'

const OPTIONS_MAX = 8

/** What a finding of this cause could be about: the names in the facts of its stages, those of the facts nearest to it first. */
export function subjectsFor (cause: CauseId, facts: Fact[]): Subject[] {
  const { subject: schema, stages } = CAUSES[cause]
  const parts = Object.keys(schema instanceof z.ZodObject ? schema.shape : {})
  if (parts.length === 0) return [{}]
  const subjects = nearestFacts(facts.filter(fact => fact.stages.some(stage => stages.includes(stage))), cause)
    .map(({ about }) => Object.fromEntries(Object.entries(about).filter(([part]) => parts.includes(part))))
    .filter(subject => schema.safeParse(subject).success)
  return distinct(subjects)
}

/** The changes that the facts give words for. Whether one works is for the verifier to say. */
export function proposalsFor (cause: CauseId, { item, rule, setting }: Subject, { facts, evidence }: Case): Proposal[] {
  if (cause === 'no_fault') return [{ kind: 'none' }]
  const declared = evidence.intent.settings.find(each => each.item === item && each.setting === setting)
  if (cause === 'wrong_setting' && declared) {
    return [{ kind: 'change-setting', item: declared.item, setting: declared.setting, to: declared.value }, { kind: 'review' }]
  }
  if (cause !== 'rule_mismatch' || rule === undefined) return [{ kind: 'review' }]
  const edits = facts.filter(fact => fact.about.rule === rule).flatMap(fact => fact.compared ?? [])
    .map(({ literal, value }): Proposal => ({ kind: 'edit-rule', rule, from: literal, to: value }))
  return [...distinct(edits), { kind: 'review' }]
}

export function describeProposal (proposal: Proposal): string {
  switch (proposal.kind) {
    case 'edit-rule': return `Change ${quote(proposal.from)} to ${quote(proposal.to)} in the rule ${proposal.rule}`
    case 'change-setting': return `Set ${proposal.setting} of ${proposal.item} to ${quote(proposal.to)}`
    case 'review': return 'Have a person review it'
    case 'none': return 'Change nothing'
  }
}

function distinct<T> (values: T[]): T[] {
  return [...new Map(values.map(value => [JSON.stringify(value), value])).values()].slice(0, OPTIONS_MAX)
}
