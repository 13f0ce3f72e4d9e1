import type { Evidence } from '../../production/model/evidence.ts'
import { namedId } from '../../production/model/identity.ts'
import { differences } from '../../production/model/identity.ts'
import type { Ref } from '../../production/model/records.ts'
import { literalsOf } from '../../production/model/rules/edit.ts'
import { quote } from '../../production/model/sensitive.ts'
import { effectiveSetting } from '../../production/model/settings.ts'
import { deliveryOf } from '../../verifier/delivery.ts'
import { sessionOf } from '../../verifier/session.ts'
import { survey } from '../../verifier/survey.ts'
import type { Check, Finding } from '../../verifier/types.ts'
import { verify } from '../../verifier/verify.ts'
import { digestOf } from '../digest.ts'
import type { Production } from '../productions.ts'
import { summaryOf } from './locate.ts'
import type { Attempt, Run } from './run.ts'

type Conclusion = Pick<
  Run,
  | 'about' | 'verdict' | 'finding' | 'checks' | 'advice' | 'branch' | 'deployed' | 'delivery' | 'deliveries' | 'alsoHolds' | 'ruledOut'
  | 'proposedFrom' | 'open' | 'evidenceHash' | 'identity'
>

/** Verifies a model's finding. It may cite only what a tool call of this run gave it. */
export function judge (finding: Finding, evidence: Evidence, observed: Set<Ref>): Attempt {
  const { outcome, checks } = verify(finding, evidence)
  const unread = finding.cites.filter(ref => !observed.has(ref))
  const claim = 'Every cited record came from a tool call of this run'
  const provenance: Check = unread.length === 0
    ? { claim, outcome: 'holds', evidence: [] }
    : { claim, outcome: 'fails', detail: `No tool call returned ${unread.map(ref => quote(ref)).join(', ')}.`, evidence: [] }
  return { finding, outcome: unread.length > 0 ? 'rejected' : outcome, checks: [...checks, provenance] }
}

/** What a run amounts to, given its attempts and the verifier's evidence. */
export async function conclude ({ attempts, claims }: Run, evidence: Evidence, production: Production): Promise<Conclusion> {
  // A finding that the records leave open is worth more than a later one that they refute; claims stand in for a finding.
  const best = attempts.find(each => each.outcome === 'verified') ?? attempts.find(each => each.outcome === 'inconclusive') ??
    (claims.some(claim => claim.outcome === 'holds') ? undefined : attempts.at(-1))
  const verified = best?.outcome === 'verified' ? best.finding : undefined
  const { holding, ruledOut, open } = survey(evidence)
  const others = holding.filter(finding =>
    !verified || digestOf([finding.cause, finding.subject]) !== digestOf([verified.cause, verified.subject]))
  const delivery = deliveryOf(evidence)
  const deployed = verified ? await readBack(verified, production) : null
  const { inbound, body } = sessionOf(evidence)
  return {
    about: inbound ? `${summaryOf(body, evidence.intent.messageKinds)}, received ${inbound.created} by ${inbound.source}` : null,
    identity: body ? namedId(body, evidence.intent.messageKinds) : null,
    verdict: best?.outcome ?? 'inconclusive',
    finding: best?.finding ?? null,
    proposedFrom: proposedFrom(attempts, evidence),
    checks: best?.checks ?? [],
    advice: verified ? verify(verified, evidence).advice : null,
    branch: verified?.cause === 'no_fault' ? null : deployed ? 'diagnostic' : 'review',
    deployed,
    delivery: delivery.level,
    deliveries: delivery.targets,
    alsoHolds: others.map(finding => ({ finding, advice: verify(finding, evidence).advice })),
    ruledOut,
    open,
    evidenceHash: digestOf(evidence)
  }
}

function proposedFrom (attempts: Attempt[], { session }: Evidence): Run['proposedFrom'] {
  const values = attempts.flatMap(({ finding: { proposal } }) => proposal.kind === 'edit-rule' ? [proposal.to] : [])
  if (values.length === 0) return []
  return session.bodies.rows.flatMap(body => differences(body, { kind: 'fields', fields: {} }))
    .filter(({ before }) => values.includes(before)).map(({ field, before }) => ({ field, value: before }))
}

export function nextStep ({ advice, alsoHolds, open }: Run): string {
  return advice?.next ?? alsoHolds[0]?.advice?.next ?? open[0]?.needs[0] ?? 'No cause was proved. A person must look at the records.'
}

/** The diagnostic branch: asks the production what is deployed where the finding proposes a change. */
async function readBack ({ proposal, subject }: Finding, { verifierSource }: Production): Promise<Run['deployed']> {
  if (proposal.kind === 'edit-rule') {
    const rule = (await verifierSource.definitions(subject.item ? [subject.item] : undefined)).rules
      .find(each => each.name === proposal.rule)
    if (!rule) return null
    const compares = literalsOf(rule).includes(proposal.from) ? 'compares' : 'no longer compares'
    return { name: rule.name, revision: rule.revision ?? null, summary: `The deployed rule ${rule.name} ${compares} with ${quote(proposal.from)}.` }
  }
  if (proposal.kind !== 'change-setting') return null
  const definitions = await verifierSource.definitions([proposal.item])
  const setting = effectiveSetting(definitions, proposal.item, proposal.setting)
  if (!setting) return null
  const summary = `${proposal.setting} of ${proposal.item} is ${quote(setting.value)}, from the ${setting.layer.replace('-', ' ')}.`
  return { name: proposal.item, revision: definitions.productions[0]?.revision ?? null, summary }
}
