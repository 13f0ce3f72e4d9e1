import type { Evidence } from '../production/model/evidence.ts'
import { distinct } from '../production/model/plain.ts'
import { CAUSES } from './causes.ts'
import { memoised } from './memo.ts'
import { recordAt } from './records.ts'
import { sessionOf } from './session.ts'
import { needsOf, trialsOf, type Trial } from './trial.ts'
import type { Cause, CauseId, Finding, Subject } from './types.ts'
import { verify } from './verify.ts'

export interface Survey {
  /** Verified findings, the one that explains the others first. */
  holding: Finding[]
  /** Causes that the records contradict. One that they merely give no sign of, such as a setting nobody declared, is in no list. */
  ruledOut: CauseId[]
  /** What the records cannot decide, with what would settle it. */
  open: Array<{ cause: CauseId, subject: Subject, needs: string[] }>
}

/** The checks investigator: tries every cause on everything that it could be about. */
export const survey = memoised((evidence: Evidence): Survey => {
  const result: Survey = { holding: [], ruledOut: [], open: [] }
  const { headersWhole, logsWhole, inbound } = sessionOf(evidence)
  for (const cause of Object.values(CAUSES)) {
    const trials = trialsOf(cause, evidence)
    for (const trial of trials.filter(one => one.holds !== false)) {
      const finding = trial.holds ? findingOf(cause, trial, evidence) : undefined
      const verdict = finding && verify(finding, evidence)
      if (finding && verdict?.outcome === 'verified') result.holding.push(finding)
      else result.open.push({ cause: cause.id, subject: trial.subject, needs: needsOf(verdict?.checks ?? trial.checks) })
    }
    const searched = trials.length > 0 || (inbound !== undefined && headersWhole && logsWhole && !cause.needsMore)
    if (searched && trials.every(trial => trial.holds === false)) result.ruledOut.push(cause.id)
  }
  return result
})

function findingOf (cause: Cause, { subject, checks }: Trial, evidence: Evidence): Finding {
  const cites = distinct(checks.flatMap(one => one.evidence)).filter(ref => recordAt(evidence, ref) !== undefined).slice(0, 100)
  return { cause: cause.id, subject, cites, proposal: cause.propose?.(subject, evidence) ?? { kind: 'review' } }
}
