import { investigate } from '../../harness/runs/investigate.ts'
import { exportProof } from '../../harness/runs/proof-export.ts'
import { checkProof } from '../../harness/runs/proof.ts'
import { loadEvidence } from '../../harness/runs/store.ts'
import { candidates, canBeVerified } from '../../standalone/eval/attack.ts'
import { openCase } from '../../standalone/eval/bench.ts'
import { describe, isTrue } from '../../standalone/eval/score.ts'

/** What masking does to one generated case. What is true comes from the injector. */
export async function maskedCase (service, seed: number) {
  await using opened = await openCase(service, seed)
  const run = await investigate(service, opened.production, opened.question, { model: null, actor: 'test', skill: false })
  const evidence = loadEvidence(service.ledger, run.runId)

  const untrue = candidates(opened, evidence).filter(fault => !isTrue(opened.truth, fault))
  const masked = service.mask({ untrue, evidence })
  const breaches = untrue.filter((_, index) => canBeVerified(masked.untrue[index], masked.evidence)).map(describe)

  const checked = (unmask: string[]) => checkProof(exportProof(service, run.runId, { unmask, reveal: false, label: 'test' }))
  const check = run.verdict === 'verified' && isTrue(opened.truth, run.finding) ? checked([]) : null
  const named = check && check.needs.length > 0 ? checked(check.needs) : null
  const result = check === null
    ? 'nothing to prove'
    : check.verdict === 'verified' ? 'verifies' : named?.verdict === 'verified' ? 'names fields' : check.problem?.code === 'masked' ? 'needs --reveal' : 'broken'
  return { seed, variant: opened.variant, run, falseFindings: untrue.length, breaches, result, check, proved: result === 'verifies' ? check : named }
}
