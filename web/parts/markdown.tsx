import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked'
import { h, type ComponentChildren, type VNode } from 'preact'
import { useMemo } from 'preact/hooks'
import { Code, Prose } from './text.tsx'

/** Longer text is shown as it is: the lexer's time is not linear on text made to slow it. */
const CHARACTERS_MAX = 50_000

/** Elements are made from tokens, never from HTML. Raw HTML shows as text, and nothing is fetched: an image is its description. */
export function Markdown ({ children: text }: { children: string }): VNode {
  const content = useMemo(() => text.length > CHARACTERS_MAX ? <p class='lines'>{text}</p> : all(Lexer.lex(text, { gfm: true, breaks: true })), [text])
  return <div class='markdown'>{content}</div>
}

const all = (tokens: Token[] = []): ComponentChildren => tokens.map(token => one(token as MarkedToken))

function one (token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case 'space': case 'def': return null
    case 'br': case 'hr': return h(token.type, null)
    case 'strong': case 'em': case 'del': case 'blockquote': return h(token.type, null, all(token.tokens))
    case 'paragraph': return <p>{all(token.tokens)}</p>
    case 'heading': return <h3>{all(token.tokens)}</h3>
    case 'code': return <Code label='Code'>{token.text}</Code>
    case 'codespan': return <code>{token.text}</code>
    case 'list': return h(token.ordered ? 'ol' : 'ul', token.ordered ? { start: token.start || 1 } : null, all(token.items))
    case 'list_item': return <li>{all(token.tokens)}</li>
    case 'table': return table(token)
    case 'link': return link(token)
    case 'image': case 'escape': return token.text
    case 'text': return token.tokens ? all(token.tokens) : <Prose>{token.text}</Prose>
    default: return token.raw
  }
}

/** The host stands beside the words, which a model or a sender may have chosen to mislead. */
function link ({ href, tokens, text }: Tokens.Link): ComponentChildren {
  const url = URL.canParse(href) ? new URL(href) : null
  if (!url || !['http:', 'https:'].includes(url.protocol)) return all(tokens)
  return <a href={url.href} target='_blank' rel='noopener noreferrer'>{all(tokens)}{text !== href && ` (${url.host})`}</a>
}

function table ({ header, rows }: Tokens.Table): VNode {
  return (
    <table>
      <thead><tr>{header.map((cell, index) => <th key={index}>{all(cell.tokens)}</th>)}</tr></thead>
      <tbody>{rows.map((row, index) => <tr key={index}>{row.map((cell, place) => <td key={place}>{all(cell.tokens)}</td>)}</tr>)}</tbody>
    </table>
  )
}
