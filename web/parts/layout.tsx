import type { ComponentChildren, VNode } from 'preact'
import { useEffect } from 'preact/hooks'
import { hrefWith } from '../shell/address.ts'
import { useVisit } from '../shell/visit.ts'
import { Icon } from './icon.tsx'

interface PageProps {
  /** Also the tab's title, which the browser's history keeps: never patient data. */
  title: string
  /** In place of the title, on the page alone. */
  heading?: ComponentChildren
  lead?: ComponentChildren
  back?: { title: string, href: string }
  actions?: ComponentChildren
  /** The page shows masked values, so it offers to reveal them. */
  masked?: boolean
  children?: ComponentChildren
}

export function Page ({ title, heading, lead, back, actions, masked, children }: PageProps): VNode {
  useEffect(() => { document.title = `${title} · isaiah` }, [title])
  return (
    <div class='page'>
      <div class='page-head'>
        <div>
          {back && <a class='back' href={back.href}><Icon name='back' />{back.title}</a>}
          <h1>{heading || title}</h1>
        </div>
        {lead && <p class='muted'>{lead}</p>}
        <div class='row'>{actions}{masked && <RevealSwitch />}</div>
      </div>
      {children}
    </div>
  )
}

export function RevealSwitch (): VNode {
  const { reveal, setReveal } = useVisit()
  return (
    <button type='button' class={`button ${reveal ? 'revealing' : ''}`} onClick={() => setReveal(!reveal)}>
      <Icon name='eye' />{reveal ? 'Mask patient data' : 'Reveal (audited)'}
    </button>
  )
}

interface CardProps { title?: string, hint?: ComponentChildren, actions?: ComponentChildren, class?: string, children?: ComponentChildren }

export function Card ({ title, hint, actions, class: more = '', children }: CardProps): VNode {
  return (
    <section class={`card ${more}`} aria-label={title}>
      {title && (
        <div class='card-head'>
          <div><h2>{title}</h2>{hint && <p class='muted'>{hint}</p>}</div>
          {actions && <div class='row'>{actions}</div>}
        </div>
      )}
      {children}
    </section>
  )
}

/** Names and values. A pair whose value is empty is left out. */
export function Facts ({ facts }: { facts: Array<[name: string, value: ComponentChildren]> }): VNode {
  const known = facts.filter(([, value]) => value !== null && value !== undefined && value !== false && value !== '')
  return <dl class='facts'>{known.map(([name, value]) => <div key={name}><dt>{name}</dt><dd>{value}</dd></div>)}</dl>
}

/** Each tab is an address: it sets `parameter` in the query. */
export function Tabs ({ tabs, current, parameter = 'tab' }: { tabs: Record<string, string>, current: string, parameter?: string }): VNode {
  return (
    <nav class='tabs' aria-label={`Choose the ${parameter}`}>
      {Object.entries(tabs).map(([name, title]) =>
        <a key={name} href={hrefWith({ [parameter]: name })} aria-current={name === current ? 'true' : undefined}>{title}</a>)}
    </nav>
  )
}

export function More ({ title, open, children }: { title: ComponentChildren, open?: boolean, children: ComponentChildren }): VNode {
  return <details class='more' open={open}><summary>{title}</summary><div class='stack'>{children}</div></details>
}
