import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { splitMessages } from '../../production/model/hl7/message.ts'

const CORPUS = new URL('../../../shared/corpus/', import.meta.url)

/** Test options that skip where the public corpus is not beside the checkout. */
export const withCorpus = { skip: !existsSync(CORPUS) && 'the corpus is absent' }

export const corpusFiles = (folder: string): Array<{ file: string, text: string }> =>
  readdirSync(new URL(folder, CORPUS)).map(file => ({ file, text: readFileSync(new URL(`${folder}/${file}`, CORPUS), 'utf8') }))

export const corpusMessages = (): string[] => corpusFiles('hl7').flatMap(({ file, text }) => splitMessages(text, file))

export const hl7 = (type: string, ...segments: string[]): string =>
  [`MSH|^~\\&|LAB|NORTH|EHR|SOUTH|20260101120000||${type}|C1|P|2.5`, ...segments].map(segment => `${segment}\r`).join('')
