import { basename, extname } from 'node:path'
import { InputError } from '../../production/model/input-error.ts'
import { CAUSE_IDS, type CauseId } from '../../verifier/types.ts'
import { sectionsOf, splitFrontMatter } from './markdown.ts'
import type { Document, Passage } from './store.ts'

export const DOCUMENT_BYTES_MAX = 2_000_000
export const MARKDOWN_FILE = /\.(md|markdown|txt)$/i
export const HTML_FILE = /\.html?$/i

/** About what a small embedding model reads whole. */
const PASSAGE_CHARACTERS_MAX = 900

/** A Markdown file's title and causes come from its front matter; failing that, from its first heading and its file name. */
export function parseDocument (text: string, about: Pick<Document, 'id' | 'kind' | 'origin' | 'source'>): Document {
  const { fields, body } = splitFrontMatter(text, about.source)
  if (body === '') throw new InputError(`${about.source} holds no text.`)
  const stem = basename(about.source.replaceAll('\\', '/'), extname(about.source))
  const stated = typeof fields?.title === 'string' ? fields.title.trim() : ''
  const title = stated || sectionsOf(body).find(section => section.level > 0)?.heading || stem
  const named = [fields?.causes ?? fields?.cause ?? []].flat().flatMap(each => String(each).split(/[,;]/)).filter(each => each.trim() !== '')
  const causes = named.map(each => {
    const cause = causeNamed(each)
    if (!cause) throw new InputError(`${about.source}: "${each.trim()}" is not a cause. "isaiah runbook list" shows their names.`)
    return cause
  })
  return { ...about, title: title.slice(0, 200), causes: [...new Set([...causes, causeNamed(stem) ?? []].flat())], markdown: body }
}

export function causeNamed (name: string): CauseId | undefined {
  const id = name.trim().toLowerCase().replace(/[\s-]+/g, '_')
  return CAUSE_IDS.find(each => each === id)
}

/** What a search can return: each section, cut between paragraphs or words where it is long. */
export function passagesOf ({ markdown, title }: Document): Passage[] {
  const passages = sectionsOf(markdown).flatMap(({ heading, text }) =>
    piecesOf(text).map(excerpt => ({ heading: heading === title ? '' : heading.slice(0, 200), excerpt })))
  return passages.length > 0 ? passages : [{ heading: '', excerpt: markdown.slice(0, PASSAGE_CHARACTERS_MAX) }]
}

export function piecesOf (text: string): string[] {
  const pieces: string[] = []
  for (let start = 0; start < text.length;) {
    const window = text.slice(start, start + PASSAGE_CHARACTERS_MAX)
    const breaks = start + window.length === text.length ? [] : ['\n\n', '\n', '. ', ' '].map(mark => window.lastIndexOf(mark) + mark.length)
    const length = breaks.find(at => at > PASSAGE_CHARACTERS_MAX / 3) ?? window.length
    pieces.push(window.slice(0, length).trim())
    start += length
  }
  return pieces.filter(piece => piece !== '')
}
