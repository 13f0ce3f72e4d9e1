import type { VNode } from 'preact'
import { Select } from '../parts/controls.tsx'
import { Card, More } from '../parts/layout.tsx'
import { Markdown } from '../parts/markdown.tsx'
import { Failure, Loaded, Note } from '../parts/states.tsx'
import { Sentence, words } from '../parts/text.tsx'
import { href } from '../shell/address.ts'
import { call, type Input } from '../shell/api.ts'
import { useAction, useQuery } from '../shell/query.ts'

type Style = Input<'style.set'>['style']

const STYLES: Style[] = ['coach', 'focus', 'companion']

/** A lesson on a topic or, with a run, on its cause and what its own records show of it. */
export function Lesson ({ topic, runId }: { topic?: string, runId?: string }): VNode {
  const lesson = useQuery('lessons.explain', { topic, runId })
  const restyle = useAction((style: string) => call('style.set', { style: style as Style }).then(lesson.refresh))
  return (
    <Loaded query={lesson}>
      {({ title, opening, sections, run, example, exercise, closing, reading, style }) => (
        <Card
          title={`Lesson: ${title}`} hint={opening}
          actions={<Select label='Style' value={style} options={STYLES.map(each => [each, words(each)])} onChange={restyle.run} />}
        >
          <Failure error={restyle.error} />
          {run && run.points.length > 0 && (
            <Note tone='info'><h3>In this run</h3><ul>{run.points.map(point => <li key={point}><Sentence>{point}</Sentence></li>)}</ul></Note>
          )}
          {sections.map(({ heading, points }) => (
            <div key={heading} class='stack tight'><h3>{heading}</h3><Markdown>{points.map(point => `- ${point}`).join('\n')}</Markdown></div>
          ))}
          {example && <div class='stack tight'><h3>Example</h3><Markdown>{example}</Markdown></div>}
          {exercise && (
            <div class='stack tight'>
              <h3>Try this</h3><Markdown>{exercise.question}</Markdown><More title='Answer'><Markdown>{exercise.answer}</Markdown></More>
            </div>
          )}
          {reading.map(hit => <More key={hit.id} title={`From ${hit.title}`}><p class='lines'>{hit.excerpt}</p><small>{hit.source}</small></More>)}
          {closing && <p class='muted'>{closing}</p>}
        </Card>
      )}
    </Loaded>
  )
}

export function Lessons (): VNode {
  const lessons = useQuery('lessons.list', {})
  return (
    <Card title='Lessons' hint='Each investigation also has the lesson on its own cause, beside its records.'>
      <Loaded query={lessons}>
        {all => ([['topic', 'How a production works'], ['cause', 'Causes'], ['code', 'Error codes']] as const).map(([kind, heading]) => (
          <More key={kind} title={heading} open={kind === 'topic'}>
            <ul class='lessons'>
              {all.filter(each => each.kind === kind).map(({ topic, title }) =>
                <li key={topic}><a href={href(['learning', 'lesson', topic])}>{kind === 'code' ? topic : title}</a></li>)}
            </ul>
          </More>
        ))}
      </Loaded>
    </Card>
  )
}
