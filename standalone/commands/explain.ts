import type { Command } from 'commander'
import { explainLesson, listLessons, type Lesson } from '../../harness/knowledge/lesson-operations.ts'
import { withService, type ServiceFlags } from '../command.ts'
import { addModelOptions } from '../options.ts'
import { EXIT, print, table } from '../output.ts'
import { excerptLines, wrapped } from './runbook-lines.ts'

interface Flags extends ServiceFlags { topic?: string, run?: string, live?: boolean }

export default function (command: Command): void {
  addModelOptions(command)
    .argument('[topic...]', 'the same as --topic')
    .option('--topic <topic>', 'delivery, production, session, status, replay, recovery, a cause, an error code or a log row')
    .option('--run <id>', 'show it in this run\'s own records')
    .option('--live', 'also fetch the official page for the topic, and have the model explain excerpts')
    .option('--demo', 'accepted, and changes nothing')
    .action((words: string[], flags: Flags) => withService({ ...flags, demo: false }, async ({ call }) => {
      const topic = flags.topic ?? (words.join(' ') || undefined)
      if (topic === undefined && flags.run === undefined && !flags.live) {
        return print(flags, await call(listLessons, {}), lessons => [
          ...table(lessons.filter(each => each.kind !== 'code').map(each => [each.topic, each.title])), '',
          ...wrapped(`Error codes: ${lessons.filter(each => each.kind === 'code').map(each => each.topic).join(', ')}`)
        ])
      }
      const lesson = await call(explainLesson, { topic, runId: flags.run, live: flags.live })
      print(flags, lesson, lessonLines)
      if (lesson.liveProblem) process.exitCode = EXIT.fault
    }))
}

function lessonLines ({ title, opening, sections, run, example, exercise, closing, reading, live, liveProblem }: Lesson): string[] {
  const listed = (heading: string, points: string[]): string[] => [heading, ...points.flatMap(point => wrapped(point, '  - '))]
  const titled = (heading: string, text?: string | null): string[] => text ? [heading, ...wrapped(text, '  ')] : []
  return [
    [title, ...wrapped(opening ?? '')],
    ...sections.map(({ heading, points }) => listed(heading, points)),
    run ? listed(`In ${run.runId}`, run.points) : [],
    titled('Example', example),
    [...titled('Try this', exercise?.question), ...titled('Answer', exercise?.answer)],
    ...reading.map(hit => [`From ${hit.title} (${hit.source})`, ...excerptLines(hit)]),
    live ? [`From ${live.title} (${live.source})`, ...live.excerpts.flatMap((each, index) => excerptLines(each, `[${index + 1}] `))] : [],
    titled(`How ${live?.model} explains these excerpts (nothing has checked it)`, live?.explanation),
    titled('The live reading is incomplete', liveProblem),
    wrapped(closing ?? '')
  ].filter(lines => lines.length > 0).flatMap((lines, index) => index === 0 ? lines : ['', ...lines])
}
