import type { VNode } from 'preact'
import { Card, Facts, More } from '../parts/layout.tsx'
import { Empty } from '../parts/states.tsx'
import { Code, count, Sentence, words } from '../parts/text.tsx'
import { Checks, Marked, Refs, VerdictBadge } from '../parts/verdicts.tsx'
import { href } from '../shell/address.ts'
import { useVisit } from '../shell/visit.ts'
import { AddWhatYouKnow } from './again.tsx'
import { proposalText } from './answer.tsx'
import type { ShownRun } from './run.tsx'

/** Every attempt, newest first: on one side what was said, on the other what the records show. */
export function Verification ({ run }: { run: ShownRun }): VNode {
  const attempts = run.attempts.map((attempt, index) => ({ attempt, number: index + 1 })).reverse()
  return (
    <>
      {attempts.map(each => <Attempt key={each.number} run={run} {...each} />)}
      {run.trace && <Card title='What the verifier found'><Checks checks={run.checks} linked /></Card>}
      {run.claims.length > 0 && (
        <Card title='What the model claimed' hint='Each claim was verified by itself. Together they prove no cause.'>
          <Checks checks={run.claims} linked />
        </Card>
      )}
      {run.status === 'running' && attempts.length === 0 && <Empty title='Nothing has been submitted yet' />}
      {run.status === 'finished' && !run.trace && <OtherCauses run={run} />}
      <Skills run={run} />
      {run.verdict !== 'verified' && <MissingTables missing={run.missing} />}
    </>
  )
}

function Attempt ({ run, attempt, number }: { run: ShownRun, attempt: ShownRun['attempts'][number], number: number }): VNode {
  const { causes } = useVisit().names
  const { finding: { cause, subject, proposal, cites }, outcome, checks } = attempt
  // The records are kept when the run ends.
  const linked = run.status !== 'running'
  const byModel = run.investigator === 'agent'
  const holding = checks.filter(check => check.outcome === 'holds')
  const others = checks.filter(check => check.outcome !== 'holds')
  return (
    <div class='attempt'>
      <Card
        class={byModel ? 'model' : ''} title={byModel ? 'What the model said' : 'What checks proposed'}
        hint={`${run.attempts.length > 1 ? `Attempt ${number} of ${run.attempts.length}. ` : ''}A claim, which proves nothing by itself.`}
      >
        <Facts facts={[
          ['Cause', <strong key='cause'>{causes[cause]}</strong>],
          ...Object.entries(subject).map(([name, value]): [string, VNode] => [words(name), <Sentence key={name}>{value}</Sentence>]),
          ['Proposal', <Sentence key='proposal'>{proposalText(proposal)}</Sentence>],
          ['Cites', linked && cites.length > 0 && <Refs key='cites' refs={cites} />]
        ]}
        />
      </Card>
      <Card
        title='What the verifier found' actions={<VerdictBadge verdict={outcome} />}
        hint={`Code read the records again on its own connection. ${holding.length} of ${count(checks.length, 'check')} hold.`}
      >
        <Checks checks={others.length > 0 ? others : holding} linked={linked} />
        {others.length > 0 && holding.length > 0 && <More title='The checks that hold'><Checks checks={holding} linked={linked} /></More>}
      </Card>
    </div>
  )
}

function OtherCauses ({ run }: { run: ShownRun }): VNode {
  const { causes } = useVisit().names
  const { alsoHolds, open, ruledOut } = run
  const unsettled = (
    <ul class='marked'>
      {open.map(({ cause, subject, needs }, index) => (
        <Marked key={index} outcome='unknown'>
          <p><strong>{causes[cause]}</strong> <span class='muted'><Sentence>{Object.values(subject).join(', ')}</Sentence></span></p>
          <p><Sentence>{needs.join(' ')}</Sentence></p>
        </Marked>
      ))}
    </ul>
  )
  return (
    <Card title={run.verdict === 'verified' || alsoHolds.length > 0 ? 'Other causes' : 'What would settle it'} hint='Every known cause was tried against the same records.'>
      {alsoHolds.length > 0 && (
        <ul class='marked'>
          {alsoHolds.map(({ finding, advice }, index) => (
            <Marked key={index} outcome='holds' says='proved'>
              <p><strong>Proved by checks: {causes[finding.cause]}</strong></p>
              <p><Sentence>{`${advice?.happened ?? ''} ${advice?.next ?? ''}`}</Sentence></p>
              <Refs refs={finding.cites} />
            </Marked>
          ))}
        </ul>
      )}
      {open.length > 0 && (run.verdict === 'verified' ? <More title={`${open.length} that the records leave open`}>{unsettled}</More> : unsettled)}
      {ruledOut.length > 0 && <More title={`${ruledOut.length} ruled out`}><p class='muted'>{ruledOut.map(id => causes[id]).join(' · ')}</p></More>}
      <AddWhatYouKnow run={run} />
    </Card>
  )
}

function Skills ({ run: { learning, skillProposal } }: { run: ShownRun }): VNode | null {
  if (!learning.revision && !skillProposal) return null
  return (
    <p class='muted'>
      {learning.revision && <>The accepted skill <a href={href(['learning', learning.revision])}>{learning.name}</a> fits this run. </>}
      {skillProposal && <>This run proposed the skill <a href={href(['learning', skillProposal.revision])}>{skillProposal.name}</a>.</>}
    </p>
  )
}

export function MissingTables ({ missing }: Pick<ShownRun, 'missing'>): VNode | null {
  if (missing.length === 0) return null
  return (
    <Card title='Tables that these files lack' hint='Run each statement on the Portal’s SQL page, export the result, and bring it with the rest.'>
      {missing.map(({ table, sql }) => <More key={table} title={table}><Code label={`SQL for ${table}`}>{sql}</Code></More>)}
    </Card>
  )
}
