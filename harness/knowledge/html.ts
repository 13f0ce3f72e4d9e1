import type { FormatCallback } from 'html-to-text'

const DEPTH_MAX = 200

const heading: FormatCallback = (element, walk, builder) => {
  builder.openBlock({ leadingLineBreaks: 2 })
  builder.addLiteral(`${'#'.repeat(Number(element.name?.slice(1)))} `)
  walk(element.children, builder)
  builder.closeBlock({ trailingLineBreaks: 2 })
}

/** A page's own text, with its headings as Markdown's and without its menus, scripts and links. */
export async function markdownOf (html: string): Promise<string> {
  const { convert } = await import('html-to-text')
  return convert(html, {
    wordwrap: false,
    baseElements: { selectors: ['main', 'article', 'body'], orderBy: 'selectors' },
    limits: { maxDepth: DEPTH_MAX, maxBaseElements: 1 },
    formatters: { markdownHeading: heading },
    selectors: [
      ...['h1', 'h2', 'h3', 'h4', 'h5', 'h6'].map(selector => ({ selector, format: 'markdownHeading' })),
      ...['nav', 'footer', 'form', 'img', 'button', 'noscript', 'title'].map(selector => ({ selector, format: 'skip' })),
      { selector: 'a', options: { ignoreHref: true } },
      { selector: 'tr', format: 'block' },
      ...['td', 'th'].map(selector => ({ selector, format: 'inlineSurround', options: { prefix: '', suffix: ' ' } }))
    ]
  })
}
