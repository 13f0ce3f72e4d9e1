import type { Outcome } from '../../verifier/types.ts'

/** Every string in a report is text. Only the two writers below make markup. */
export type Block = { paragraph: string } | { code: string } | { facts: Array<[string, string]> } | { columns: string[], rows: string[][] }

export interface Report { title: string, verdict: Outcome, notice: string, sections: Array<{ heading: string, blocks: Block[] }> }

const STYLE = `
:root { color-scheme: light dark; --line: light-dark(#d5d9de, #3a4048); --soft: light-dark(#f4f6f8, #1d2127) }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 1.6rem; margin-bottom: .5rem } h2 { font-size: 1.15rem; margin-top: 2rem; border-bottom: 1px solid var(--line) }
dl { display: grid; grid-template-columns: 9rem minmax(0, 1fr); gap: .3rem 1rem } dt { font-weight: 600 } dd { margin: 0 }
table { border-collapse: collapse; width: 100%; font-size: .9rem } tr { break-inside: avoid }
th, td { text-align: left; vertical-align: top; padding: .35rem .8rem .35rem 0; border-bottom: 1px solid var(--line) }
td:first-child { white-space: nowrap } td:last-child, pre { overflow-wrap: anywhere } td:last-child { min-width: 14rem }
pre { background: var(--soft); padding: .8rem; border-radius: 6px; white-space: pre-wrap; font-size: .82rem }
strong { color: #fff; background: #8a5a00; padding: .15rem .6rem; border-radius: 4px; margin-right: .5rem }
.verified { background: #1a6f3c } .rejected { background: #b3261e }`

export function toMarkdown ({ title, verdict, notice, sections }: Report): string {
  const parts = sections.flatMap(({ heading, blocks }) => [`## ${heading}`, ...blocks.map(markdownOf)])
  return `${[`# ${markdownText(title)}`, `**${verdict}**. ${markdownText(notice)}`, ...parts].join('\n\n')}\n`
}

/** One file that loads nothing and runs nothing. */
export function toHtml ({ title, verdict, notice, sections }: Report): string {
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
${element('title', `isaiah: ${title}`)}<style>${STYLE}</style></head>
<body><main>${element('h1', title)}<p><strong class="${verdict}">${verdict}</strong> ${htmlText(notice)}</p>
${sections.map(({ heading, blocks }) => element('h2', heading) + blocks.map(htmlOf).join('\n')).join('\n')}
</main></body></html>
`
}

function markdownOf (block: Block): string {
  if ('paragraph' in block) return markdownText(block.paragraph)
  if ('facts' in block) return block.facts.map(([name, value]) => `- **${name}:** ${markdownText(value)}`).join('\n')
  if ('code' in block) {
    const fence = '`'.repeat(Math.max(2, ...block.code.match(/`+/g)?.map(run => run.length) ?? []) + 1)
    return `${fence}text\n${lines(block.code)}\n${fence}`
  }
  const row = (cells: string[]): string => `| ${cells.map(markdownText).join(' | ')} |`
  return [row(block.columns), `|${' --- |'.repeat(block.columns.length)}`, ...block.rows.map(row)].join('\n')
}

function htmlOf (block: Block): string {
  if ('paragraph' in block) return element('p', block.paragraph)
  if ('facts' in block) return `<dl>${block.facts.map(([name, value]) => element('dt', name) + element('dd', value)).join('')}</dl>`
  if ('code' in block) return element('pre', lines(block.code))
  const row = (tag: string, cells: string[]): string => `<tr>${cells.map(cell => element(tag, cell)).join('')}</tr>`
  return `<table><thead>${row('th', block.columns)}</thead><tbody>${block.rows.map(cells => row('td', cells)).join('\n')}</tbody></table>`
}

/** Escapes markup, a list or heading at the start, and what a renderer would turn into a link or a mention. */
const markdownText = (text: string): string => text.replace(/[\s\p{Cc}]+/gu, ' ').trim()
  .replace(/[\\`*[\]<>|&~$@]|(?<![a-z])_|_(?![a-z])|:(?=\/\/)|(?<=www)\.|^[#+=-]|(?<=^\d{1,9})[.)]/gi, '\\$&')

const lines = (text: string): string => text.replace(/\r\n?/g, '\n').replace(/[^\P{Cc}\n\t]/gu, '\uFFFD').trimEnd()

const htmlText = (text: string): string => text.replace(/[&<>"']/g, character => `&#${character.charCodeAt(0)};`)

const element = (tag: string, text: string): string => `<${tag}>${htmlText(text)}</${tag}>`
