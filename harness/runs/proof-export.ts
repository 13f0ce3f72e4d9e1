import { InputError } from '../../production/model/input-error.ts'
import type { Evidence } from '../../production/model/evidence.ts'
import { differences } from '../../production/model/identity.ts'
import type { Finding } from '../../verifier/types.ts'
import { verify } from '../../verifier/verify.ts'
import { redactSecrets, type Mask } from '../access/mask.ts'
import { plainFieldSet } from '../access/mask-hl7.ts'
import { signed } from '../access/signature.ts'
import { timeOf } from '../clock.ts'
import { digestOf } from '../digest.ts'
import type { Service } from '../service.ts'
import type { Proof } from './proof.ts'
import { loadEvidence, loadRun } from './store.ts'

export interface Disclosure { unmask: string[], reveal: boolean }

export function exportProof (service: Service, runId: string, { unmask, reveal, label }: Disclosure & { label: string }): Proof {
  const run = loadRun(service.ledger, runId)
  if (run.trace) throw new InputError('A trace has no finding to prove. "isaiah report" writes it up.')
  const whole = { finding: run.finding, evidence: loadEvidence(service.ledger, runId) }
  const { finding, evidence } = reveal ? redactSecrets(whole) : service.mask(whole, { unmask })
  const needs = !reveal && whole.finding && run.verdict === 'verified' ? neededFields(service.mask, whole.finding, whole.evidence, unmask) : []
  return signed(service.home, 'proof', {
    format: 'isaiah-proof' as const,
    version: 1 as const,
    runId,
    exportedAt: timeOf(service.clock),
    label,
    investigator: run.investigator,
    model: run.model?.name ?? null,
    recordedVerdict: run.verdict,
    recordedDelivery: run.delivery,
    recordedResend: run.advice?.resend.safe ?? null,
    masking: reveal ? null : { unmasked: unmask, needs: needs ?? [], reveal: needs === null },
    finding,
    evidence,
    evidenceHash: digestOf(evidence)
  })
}

/** A smallest set of further fields with which the masked finding verifies, found by trial. Null when none does. */
function neededFields (mask: Mask, finding: Finding, evidence: Evidence, unmask: string[]): string[] | null {
  const verifiesWith = (fields: string[]): boolean => {
    const masked = mask({ finding, evidence }, { unmask: [...unmask, ...fields] })
    return verify(masked.finding, masked.evidence).outcome === 'verified'
  }
  /** The candidates that are needed besides `given`, when all of them together are enough. Halving keeps the trials few. */
  const narrow = (given: string[], candidates: string[]): string[] => {
    if (verifiesWith(given)) return []
    if (candidates.length === 1) return candidates
    const [first, second] = [candidates.slice(0, candidates.length >> 1), candidates.slice(candidates.length >> 1)]
    const ofSecond = narrow([...given, ...first], second)
    return [...narrow([...given, ...ofSecond], first), ...ofSecond]
  }
  if (verifiesWith([])) return []
  const candidates = fieldsIn(evidence)
  return candidates.length > 0 && verifiesWith(candidates) ? narrow([], candidates) : null
}

function fieldsIn ({ session, related, definitions, intent }: Evidence): string[] {
  const bodies = [...session.bodies.rows, ...related.bodies.rows].filter(body => body.kind !== 'text')
  const fields = bodies.flatMap(body => differences(body, { kind: 'fields', fields: {} }).map(({ field }) => field))
  const settings = [
    ...definitions.productions.flatMap(({ items }) => items.flatMap(item => item.settings.map(({ name }) => name))),
    ...[...definitions.defaults ?? [], ...intent.settings].map(({ setting }) => setting)
  ]
  return [...plainFieldSet([...fields, ...definitions.lookups.map(table => table.ref), ...settings.map(name => `setting:${name}`)])]
}
