import { z } from 'zod'
import { InputError } from '../../production/model/input-error.ts'
import { CAUSES } from '../../verifier/causes.ts'
import { ModelFault } from '../agent/model.ts'
import type { Ledger } from '../ledger/ledger.ts'
import { defineOperation, shaped, type Context } from '../operation.ts'
import { Refusal } from '../refusal.ts'
import { loadEvidence, loadRun } from '../runs/store.ts'
import { knownCodes } from './error-codes.ts'
import { pointsFromRun } from './lesson-records.ts'
import { matterOf, STYLE_SUMMARIES, STYLES, subjectNamed, wordingOf, type Matter, type Style, type Subject, type Wording } from './lessons.ts'
import { explainExcerpts, readLive, type LiveReading } from './live.ts'
import { searchKnowledge, type Hit } from './search.ts'
import { storedStyle, storeStyle } from './store.ts'
import { TOPICS, type Topic } from './topics.ts'

export interface Lesson extends Pick<Matter, 'title' | 'sections'>, Wording {
  topic: string
  kind: Subject['kind']
  style: Style
  /** What a run's own records show of the topic. */
  run: { runId: string, points: string[] } | null
  /** Passages of the documentation that has been fetched or added. */
  reading: Hit[]
  live: LiveReading | null
  /** Why the page or its explanation is missing. The lesson itself needs neither. */
  liveProblem: string | null
}

const READING_SHOWN = 2

const style = z.enum(STYLES)
const styleOutput = z.object({ style, styles: z.array(z.object({ style, summary: z.string() })) })

export const listLessons = defineOperation({
  name: 'lessons.list',
  summary: 'The topics, causes and error codes that can be explained',
  role: 'viewer',
  effect: 'read',
  plain: true,
  input: z.strictObject({}),
  output: z.array(z.object({ topic: z.string(), kind: z.enum(['topic', 'cause', 'code']), title: z.string() })),
  run: (_input, { service }) => [
    ...(Object.keys(TOPICS) as Topic[]).map(name => ({ topic: name, kind: 'topic' as const, title: matterOf(service, { kind: 'topic', name }).title })),
    ...Object.values(CAUSES).map(({ id, title }) => ({ topic: id, kind: 'cause' as const, title })),
    ...knownCodes().map(({ code, meaning }) => ({ topic: code, kind: 'code' as const, title: meaning }))
  ]
})

export const explainLesson = defineOperation({
  name: 'lessons.explain',
  summary: 'A lesson on a topic, a cause or an error code, with a run\'s own records if one is named',
  role: 'viewer',
  effect: 'read',
  input: z.strictObject({
    topic: z.string().min(1).max(32_000).optional().describe('A topic, cause, error code or log row. Left out, the run\'s cause'),
    runId: z.string().max(100).optional(),
    live: z.boolean().default(false).describe('Also fetch the official page that is registered for the topic'),
    style: style.optional().describe('Left out, the caller\'s stored style')
  }),
  output: shaped<Lesson>('A lesson: its `sections`, the wording around them, and what `run`, `reading` and `live` add'),
  async run ({ topic, runId, live, style: asked }, context) {
    const { service, caller, signal } = context
    const run = runId === undefined ? null : loadRun(service.ledger, runId)
    const named = topic ?? (run && ((run.verdict === 'verified' && run.finding?.cause) || 'delivery'))
    if (!named) throw new InputError('Name a topic or a run.')
    const subject = await subjectNamed(service, named)
    const { title, sections, ...rest } = matterOf(service, subject)
    const points = run ? pointsFromRun(subject, run, () => loadEvidence(service.ledger, run.runId)) : []
    const fetched = live ? await liveFor(subject, context) : { live: null, liveProblem: null }
    const words = subject.kind === 'topic' ? TOPICS[subject.name].words.join(' ') : subject.kind === 'code' ? subject.name : title
    const { hits } = await searchKnowledge(service, words, { kinds: ['documentation'], limit: READING_SHOWN, signal })
    const chosen = asked ?? styleOf(service.ledger, caller.name)
    return {
      topic: subject.name,
      kind: subject.kind,
      title,
      sections,
      style: chosen,
      ...wordingOf(chosen, rest),
      run: run && { runId: run.runId, points },
      reading: hits.filter(hit => hit.source !== fetched.live?.source),
      ...fetched
    }
  }
})

export const showStyle = defineOperation({
  name: 'style.show',
  summary: 'The style in which the caller\'s lessons are worded',
  role: 'viewer',
  effect: 'read',
  plain: true,
  input: z.strictObject({}),
  output: styleOutput,
  run: (_input, { service, caller }) => withStyles(styleOf(service.ledger, caller.name))
})

export const setStyle = defineOperation({
  name: 'style.set',
  summary: 'Store the caller\'s style. It changes the wording of lessons, never facts or authority',
  role: 'viewer',
  effect: 'write',
  plain: true,
  input: z.strictObject({ style }),
  output: styleOutput,
  run ({ style }, { service, caller }) {
    storeStyle(service.ledger, caller.name, style)
    return withStyles(style)
  }
})

async function liveFor (subject: Subject, { service, signal, progress }: Context): Promise<Pick<Lesson, 'live' | 'liveProblem'>> {
  if (subject.kind !== 'topic') throw new InputError(`No page is registered for ${subject.name}. These have one: ${Object.keys(TOPICS).join(', ')}.`)
  let live: LiveReading | null = null
  try {
    live = await readLive(service, subject.name, signal)
    const model = await service.model()
    if (!model) return { live, liveProblem: null }
    progress(`${model.name} is reading the excerpts...`)
    const explanation = await explainExcerpts(service, model, subject.name, live.excerpts, signal)
    return { live: { ...live, model: model.name, explanation }, liveProblem: null }
  } catch (error) {
    if (error instanceof Refusal || error instanceof ModelFault) return { live, liveProblem: error.message }
    throw error
  }
}

const styleOf = (ledger: Ledger, person: string): Style => style.catch('coach').parse(storedStyle(ledger, person))

const withStyles = (chosen: Style): z.output<typeof styleOutput> =>
  ({ style: chosen, styles: STYLES.map(each => ({ style: each, summary: STYLE_SUMMARIES[each] })) })

export const lessonOperations = [listLessons, explainLesson, showStyle, setStyle] as const
