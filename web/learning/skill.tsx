import type { VNode } from 'preact'
import type { SkillDetail } from '../../harness/knowledge/skills/operations.ts'
import { ForApprover } from '../parts/approver.tsx'
import { Button } from '../parts/controls.tsx'
import { Diff } from '../parts/diff.tsx'
import { download } from '../parts/download.ts'
import { Card, More, Page } from '../parts/layout.tsx'
import { Failure, Loaded } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'
import { Badge, Code, count, Time, words, type Tone } from '../parts/text.tsx'
import { go, href } from '../shell/address.ts'
import { call } from '../shell/api.ts'
import { about, useAction, useQuery } from '../shell/query.ts'

const STATUSES: Record<SkillDetail['status'], [Tone, next: string]> = {
  proposed: ['info', 'Read what it changes. Once accepted, the agent is given it in runs that fit its scope. It has no say in checks or approvals.'],
  accepted: ['good', 'The agent is given it in runs that fit its scope.'],
  stale: ['plain', 'Another revision was accepted after this one was proposed, so it can no longer be accepted.'],
  superseded: ['plain', 'A later revision replaced it. Restoring puts this one back in use.']
}

export const SkillBadge = ({ status }: Pick<SkillDetail, 'status'>): VNode => <Badge tone={STATUSES[status][0]}>{words(status)}</Badge>

export function SkillPage ({ revision }: { revision: string }): VNode {
  const shown = useQuery('skills.show', { revision }, { live: about('skill.') })
  const diff = useQuery('skills.diff', shown.data ? { revision } : null, { live: about('skill.') })
  const { data } = shown
  return (
    <Page
      title='Skill' back={{ title: 'Learning', href: '#/learning' }}
      actions={data && <Button kind='quiet' onClick={() => download('SKILL.md', data.markdown)}>Save as SKILL.md</Button>}
    >
      <Loaded query={shown}>
        {skill => (
          <>
            <Head skill={skill} refresh={shown.refresh} />
            <div class='columns'><Evidence skill={skill} /><Effects skill={skill} /></div>
            <Card title='What it changes' hint={diff.data && (diff.data.from ? `Against ${diff.data.from}.` : 'It is a new skill.')}>
              <Loaded query={diff}>{({ patch }) => <Diff label='What it changes' patch={patch} />}</Loaded>
            </Card>
            {skill.history.length > 1 && (
              <Card title='Revisions'>
                <Table
                  label='Revisions' rows={skill.history} columns={[
                    ['Revision', each => <a href={href(['learning', each.revision])}>{each.revision}</a>],
                    ['Status', each => <SkillBadge status={each.status} />],
                    ['Proposed', each => <Time at={each.proposedAt} />]
                  ]}
                />
              </Card>
            )}
          </>
        )}
      </Loaded>
    </Page>
  )
}

function Head ({ skill, refresh }: { skill: SkillDetail, refresh (): void }): VNode {
  const { revision, name, description, status, scope, proposedBy, proposedAt, acceptedBy } = skill
  const decide = useAction((verb: 'accept' | 'restore') => call(`skills.${verb}`, { revision }).finally(refresh))
  const forget = useAction(async () => { await call('skills.forget', { revision }); go('#/learning') })
  return (
    <section class={`card answer ${STATUSES[status][0]}`} aria-label='Skill'>
      <div class='row spread'>
        <span role='status'><SkillBadge status={status} /></span>
        <small>Proposed by {proposedBy}, <Time at={proposedAt} />{acceptedBy && ` · accepted by ${acceptedBy}`}</small>
      </div>
      <div class='stack tight'><h2>{name}</h2><p class='happened'>{description}</p></div>
      {scope.length > 0 && <ul class='muted'>{scope.map(line => <li key={line}>{line}</li>)}</ul>}
      <div class='next'>
        <p class='grow'>{STATUSES[status][1]}</p>
        <ForApprover can='decide this'>
          {status === 'proposed' && <Button kind='primary' busy={decide.busy} onClick={() => decide.run('accept')}>Accept</Button>}
          {status === 'superseded' && <Button kind='primary' busy={decide.busy} onClick={() => decide.run('restore')}>Restore</Button>}
        </ForApprover>
      </div>
      <Failure error={decide.error ?? forget.error} />
      <ForApprover>
        <More title='Forget it'>
          <div class='row'><p>This revision is deleted for good.</p><Button kind='danger' busy={forget.busy} onClick={forget.run}>Forget this revision</Button></div>
        </More>
      </ForApprover>
    </section>
  )
}

function Evidence ({ skill: { evidence, runs, origin, from } }: { skill: SkillDetail }): VNode {
  return (
    <Card title='Evidence' hint={`${count(runs, 'verified run')} followed this procedure.${origin === 'import' ? ` It was imported from ${from}.` : ''}`}>
      {evidence.length > 0 && (
        <ol class='timeline'>{evidence.map(({ runId, addedAt }) => <li key={runId}><Time at={addedAt} /><a href={href(['runs', runId])}>{runId}</a></li>)}</ol>
      )}
    </Card>
  )
}

function Effects ({ skill: { effects, revision, procedure } }: { skill: SkillDetail }): VNode {
  return (
    <Card title='Measured effect' hint={effects.length === 0 ? 'Not measured, so nothing shows that it helps.' : 'The same generated cases, without the skill → with it.'}>
      {effects.length === 0 && procedure && <Code label='The command that measures it'>{`isaiah eval --skill ${revision} --model MODEL`}</Code>}
      {effects.length > 0 && (
        <Table
          label='Measured effect' rows={effects} columns={[
            ['Model', each => each.model],
            ['Right', each => `${each.without.correct} → ${each.with.correct} of ${each.cases}`],
            ['Tokens', each => `${each.without.tokens.toLocaleString()} → ${each.with.tokens.toLocaleString()}`],
            ['Requests', each => `${each.without.requests} → ${each.with.requests}`]
          ]}
        />
      )}
    </Card>
  )
}
