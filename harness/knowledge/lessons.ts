import assert from 'node:assert'
import { InputError } from '../../production/model/input-error.ts'
import type { CauseId } from '../../verifier/types.ts'
import type { Service } from '../service.ts'
import { causeNamed } from './documents.ts'
import { codesIn, type ErrorCode } from './error-codes.ts'
import { refreshLibrary, runbooksFor } from './library.ts'
import { itemsOf, sectionsOf } from './markdown.ts'
import { searchKnowledge } from './search.ts'
import { loadDocument } from './store.ts'
import { isTopic, TOPICS, type Topic } from './topics.ts'

export type Subject = { kind: 'topic', name: Topic } | { kind: 'cause', name: CauseId } | { kind: 'code', name: string, codes: ErrorCode[] }

/** What a lesson states. It is the same in every style. */
export interface Matter {
  title: string
  sections: Array<{ heading: string, points: string[] }>
  example: string | null
  exercise: { question: string, answer: string } | null
}

export const STYLES = ['coach', 'focus', 'companion'] as const
export type Style = typeof STYLES[number]

export const STYLE_SUMMARIES: Record<Style, string> = {
  coach: 'gives an example, then a question to try',
  focus: 'gives the facts and nothing else',
  companion: 'takes it a step at a time, with an example'
}

export interface Wording extends Pick<Matter, 'example' | 'exercise'> { opening: string | null, closing: string | null }

/** A style is given no facts to change: it only chooses what stands around them. */
export function wordingOf (style: Style, { example, exercise }: Pick<Matter, 'example' | 'exercise'>): Wording {
  switch (style) {
    case 'focus': return { opening: null, example: null, exercise: null, closing: null }
    case 'coach': return { opening: 'For each point, ask yourself which record would show it.', example, exercise, closing: null }
    case 'companion': return {
      opening: 'Let us go through it one point at a time. Reading this changes nothing in the production.',
      example,
      exercise: null,
      closing: 'If the records leave you unsure, it is right to say so and ask the destination.'
    }
  }
}

/** A topic, a cause, an error code, or a pasted log row that holds codes. The error never repeats the text, which may hold patient data. */
export async function subjectNamed (service: Service, text: string): Promise<Subject> {
  const name = text.trim().toLowerCase()
  if (isTopic(name)) return { kind: 'topic', name }
  const cause = causeNamed(name)
  if (cause) return { kind: 'cause', name: cause }
  const codes = codesIn(text)
  if (codes[0]) return { kind: 'code', name: codes[0].code, codes }
  const { hits } = await searchKnowledge(service, text, { kinds: ['runbook', 'lesson'], limit: 8 })
  const near = hits.filter(hit => hit.origin === 'shipped').slice(0, 3).map(hit => hit.id.replace('lesson/', ''))
  throw new InputError(`That is no topic, cause or error code that isaiah knows. The topics are ${Object.keys(TOPICS).join(', ')}.` +
    (near.length > 0 ? ` Nearest to those words: ${near.join(', ')}.` : ''))
}

export function matterOf (service: Service, subject: Subject): Matter {
  if (subject.kind === 'code') {
    const sections = subject.codes.map(({ code, meaning, next, causes }) => ({
      heading: code,
      points: [meaning, next, ...causes.length > 0 ? [`It can be a sign of ${causes.join(', ')}. A code alone proves no cause.`] : []]
    }))
    return { title: `What ${subject.name} means`, sections, example: null, exercise: null }
  }
  refreshLibrary(service)
  const document = loadDocument(service.ledger, subject.kind === 'topic' ? `lesson/${subject.name}` : subject.name)
  assert(document, `The package lacks its text on ${subject.name}`)
  const parts = new Map(sectionsOf(document.markdown).filter(({ text }) => text !== '').map(({ heading, text }) => [heading, text]))
  const part = (heading: string): string => parts.get(heading) ?? ''
  if (subject.kind === 'topic') {
    const exercise = { question: part('Question'), answer: part('Answer') }
    return { title: document.title, sections: [{ heading: 'Facts', points: itemsOf(part('Facts')) }], example: part('Example'), exercise }
  }
  const own = runbooksFor(service, subject.name).filter(each => each.origin !== 'shipped').map(each => `${each.title}: isaiah runbook show ${each.id}`)
  return {
    title: `${document.title} (${subject.name})`,
    sections: [
      ...own.length > 0 ? [{ heading: 'This site\'s runbooks', points: own }] : [],
      ...[...parts].map(([heading, text]) => ({ heading, points: itemsOf(text).length > 0 ? itemsOf(text) : [text] }))
    ],
    example: null,
    exercise: { question: 'Without looking back: may such a message be resent?', answer: part('Resend') }
  }
}
