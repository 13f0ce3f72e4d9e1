import type { VNode } from 'preact'
import type { SkillSummary } from '../../harness/knowledge/skills/operations.ts'
import { Card, Page } from '../parts/layout.tsx'
import { Empty, Loaded } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'
import { Time } from '../parts/text.tsx'
import { href } from '../shell/address.ts'
import { about, useQuery } from '../shell/query.ts'
import type { ViewProps } from '../views.ts'
import { Lesson, Lessons } from './lesson.tsx'
import { SkillBadge, SkillPage } from './skill.tsx'

export function Learning ({ path: [revision, topic] }: ViewProps): VNode {
  if (revision === 'lesson') return <Page title='Lesson' back={{ title: 'Learning', href: '#/learning' }}><Lesson topic={topic} /></Page>
  return revision ? <SkillPage revision={revision} /> : <Skills />
}

function Skills (): VNode {
  const list = useQuery('skills.list', { all: true }, { live: about('skill.', 'run.finished') })
  return (
    <Page title='Learning' lead='A verified run may propose a skill: a procedure for the agent. Nothing is used until a person accepts it.'>
      <Loaded query={list}>
        {skills => {
          const having = (...statuses: string[]): SkillSummary[] => skills.filter(skill => statuses.includes(skill.status))
          const [proposed, accepted, earlier] = [having('proposed'), having('accepted'), having('stale', 'superseded')]
          return (
            <>
              <Card title='Proposals'>
                {proposed.length > 0
                  ? <SkillTable label='Proposals' skills={proposed} />
                  : <Empty title='No proposal waits'>One appears when an <a href='#/runs'>investigation</a> is verified and no skill covers it.</Empty>}
              </Card>
              <Card title='In use'>{accepted.length > 0 ? <SkillTable label='In use' skills={accepted} /> : <Empty title='No skill has been accepted' />}</Card>
              {earlier.length > 0 && <Card title='Earlier revisions'><SkillTable label='Earlier revisions' skills={earlier} /></Card>}
            </>
          )
        }}
      </Loaded>
      <Lessons />
    </Page>
  )
}

function SkillTable ({ label, skills }: { label: string, skills: SkillSummary[] }): VNode {
  return (
    <Table
      label={label} rows={skills} keyOf={skill => skill.revision} columns={[
        ['Skill', ({ revision, name, description }) => <><a href={href(['learning', revision])}>{name}</a><p class='muted'>{description}</p></>],
        ['Status', ({ status }) => <SkillBadge status={status} />],
        ['Runs', ({ runs }) => runs],
        ['Effect', ({ effect }) => effect ? `${effect.without.correct} → ${effect.with.correct} right of ${effect.cases}` : 'Not measured'],
        ['Proposed', ({ proposedAt }) => <Time at={proposedAt} />]
      ]}
    />
  )
}
