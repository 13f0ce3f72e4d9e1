import { z } from 'zod'
import type { Evidence } from '../../production/model/evidence.ts'
import { InputError } from '../../production/model/input-error.ts'
import { deliveryOf } from '../../verifier/delivery.ts'
import { findingSchema } from '../../verifier/finding.ts'
import type { Advice, Check, Delivery, Finding, Outcome, Verdict } from '../../verifier/types.ts'
import { verify } from '../../verifier/verify.ts'
import { fingerprintOf, signatureHolds, signedFields, type Signed } from '../access/signature.ts'
import { digestOf } from '../digest.ts'

/** A finding and the records that it rests on. */
export interface Proof extends Signed {
  format: 'isaiah-proof'
  version: 1
  runId: string
  exportedAt: string
  /** What the signer calls themselves. Only the key identifies them. */
  label: string
  investigator: 'agent' | 'checks'
  model: string | null
  /** The run's own conclusions, on the records before masking. */
  recordedVerdict: Outcome
  recordedDelivery: Delivery
  recordedResend: Advice['resend']['safe'] | null
  /** Null when nothing is masked. `needs` are the fields without which it does not verify; `reveal` says that no set of fields will do. */
  masking: { unmasked: string[], needs: string[], reveal: boolean } | null
  finding: Finding | null
  evidence: Evidence
  evidenceHash: string
}

export interface ProofCheck {
  verdict: Outcome
  /** Why the verdict is not simply the verifier's. */
  problem: { code: 'altered' | 'wrong_signer' | 'no_finding' | 'masked' | 'verdict_differs', message: string } | null
  /** `pinned`: the one asked for. `own`: this home's. */
  signer: { fingerprint: string, label: string, trust: 'pinned' | 'own' | 'unknown' }
  runId: string
  investigator: Proof['investigator']
  masked: boolean
  needs: string[]
  finding: Finding | null
  checks: Check[]
  advice: Advice | null
  delivery: Delivery | null
}

const UNSETTLED_RESEND = { safe: 'ask-destination', why: 'The records in this proof do not settle it.' } as const

const proofSchema = z.object({
  format: z.literal('isaiah-proof'),
  version: z.literal(1, 'this isaiah reads version 1'),
  runId: z.string(),
  label: z.string(),
  investigator: z.enum(['agent', 'checks']),
  recordedVerdict: z.enum(['verified', 'rejected', 'inconclusive']),
  masking: z.object({ unmasked: z.array(z.string()), needs: z.array(z.string()), reveal: z.boolean() }).nullable(),
  finding: z.looseObject({ cause: findingSchema.shape.cause, subject: z.looseObject({}), cites: z.array(z.string()) }).nullable(),
  evidence: z.looseObject({ version: z.literal(1) }),
  evidenceHash: z.string(),
  ...signedFields
})

export function parseProof (text: string, file: string): Proof {
  let value: unknown
  try {
    // The reviver recurses, and so refuses nesting that the signature's check could not follow.
    value = JSON.parse(text, (_, inner) => inner)
  } catch (cause) {
    throw new InputError(`${file} is not a proof: it is not JSON, was cut short, or is nested thousands deep.`, { cause })
  }
  const { error } = proofSchema.safeParse(value)
  if (error) throw new InputError(`${file} is not a proof that this isaiah can read:\n${z.prettifyError(error)}`)
  // Not zod's copy: the signature covers what the file holds, unknown keys too.
  return value as Proof
}

/** Runs the verifier again. It needs no model, server or home, and the verdict in the file can only ever lower the result. */
export function checkProof (proof: Proof, signers: { pinned?: string, own?: string | null } = {}): ProofCheck {
  const fingerprint = fingerprintOf(proof.publicKey)
  const trust = fingerprint === signers.pinned ? 'pinned' : fingerprint === signers.own ? 'own' : 'unknown'
  const { runId, investigator, label, finding, masking, recordedVerdict } = proof
  const unread: ProofCheck = {
    verdict: 'rejected',
    problem: null,
    signer: { fingerprint, label, trust },
    runId,
    investigator,
    masked: masking !== null,
    needs: [],
    finding: null,
    checks: [],
    advice: null,
    delivery: null
  }
  if (!signatureHolds(proof) || digestOf(proof.evidence) !== proof.evidenceHash) {
    const message = 'The file was changed after it was signed. Trust nothing in it.'
    return { ...unread, signer: { fingerprint, label, trust: 'unknown' }, problem: { code: 'altered', message } }
  }
  if (signers.pinned !== undefined && trust !== 'pinned') {
    return { ...unread, problem: { code: 'wrong_signer', message: `It was signed by ${fingerprint}, not by ${signers.pinned}.` } }
  }
  if (finding === null) return { ...unread, verdict: 'inconclusive', problem: { code: 'no_finding', message: 'The run had no finding.' } }

  const { outcome, checks, advice, delivery } = judge(finding, proof.evidence)
  if (outcome === recordedVerdict) {
    // Masking can hide where a message was meant to go, and its copy to another target would then pass for its delivery.
    const agreed = {
      delivery: delivery === proof.recordedDelivery ? delivery : 'unknown' as const,
      advice: advice && advice.resend.safe !== proof.recordedResend ? { ...advice, resend: UNSETTLED_RESEND } : advice
    }
    return { ...unread, verdict: outcome, finding, checks, ...agreed }
  }
  const doubted = { ...unread, verdict: 'inconclusive' as const, finding, checks }
  if (masking !== null && (masking.reveal || masking.needs.length > 0)) {
    const options = masking.reveal ? '--reveal' : [...masking.unmasked, ...masking.needs].map(field => `--unmask ${field}`).join(' ')
    const message = `Masking hides what the checks need. Ask for it to be exported with ${options}.`
    return { ...doubted, needs: masking.needs, problem: { code: 'masked', message } }
  }
  const message = `The run's verdict was ${recordedVerdict}, but these records give ${outcome}.`
  return { ...doubted, verdict: outcome === 'rejected' && !masking ? outcome : 'inconclusive', problem: { code: 'verdict_differs', message } }
}

function judge (finding: Finding, evidence: Evidence): Verdict & { delivery: Delivery } {
  try {
    return { ...verify(finding, evidence), delivery: deliveryOf(evidence).level }
  } catch (cause) {
    throw new InputError('The proof is signed, but what it holds is not evidence that this isaiah can read.', { cause })
  }
}
