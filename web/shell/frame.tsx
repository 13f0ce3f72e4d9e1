import type { VNode } from 'preact'
import { useErrorBoundary, useLayoutEffect, useRef, useState } from 'preact/hooks'
import { Button } from '../parts/controls.tsx'
import { Icon } from '../parts/icon.tsx'
import { Page } from '../parts/layout.tsx'
import { Empty, Failure, Note } from '../parts/states.tsx'
import { Time } from '../parts/text.tsx'
import { VIEWS, type View } from '../views.ts'
import { href, useAddress, type Address } from './address.ts'
import { call, post, type Output } from './api.ts'
import { useEventStream } from './events.ts'
import { VisitContext, type Arrival } from './visit.ts'

type Status = Output<'status.show'>

export function Frame ({ arrival }: { arrival: Arrival }): VNode {
  const address = useAddress()
  const view = address.view === '' ? VIEWS[0] : VIEWS.find(each => each.name === address.view)
  const page = href([address.view, ...address.path])
  const [revealed, setRevealed] = useState<string | null>(null)
  const [menuOpen, setMenuOpen] = useState(false)
  const main = useRef<HTMLElement>(null)
  // A stream cannot say why it broke. A call can: it finds a session that has ended.
  const broken = useEventStream(arrival.names.eventId, () => { call('status.show', {}).catch(() => undefined) })
  const firstPage = useRef(true)
  useLayoutEffect(() => {
    setRevealed(null)
    setMenuOpen(false)
    window.scrollTo(0, 0)
    if (!firstPage.current) main.current?.focus({ preventScroll: true })
    firstPage.current = false
  }, [page])
  return (
    <VisitContext.Provider value={{ ...arrival, reveal: revealed === page, setReveal: on => setRevealed(on ? page : null) }}>
      <div class='frame'>
        <button class='skip' onClick={() => main.current?.focus()}>Skip to the page</button>
        <header class='side' data-open={menuOpen}>
          <a class='brand' href='#/'><img src='icon.svg' alt='' />isaiah</a>
          <button class='button quiet menu-switch' aria-expanded={menuOpen} onClick={() => setMenuOpen(!menuOpen)}><Icon name='menu' />Menu</button>
          <nav aria-label='Main'>
            {VIEWS.map(({ name, menu }) => menu && (
              <a key={name} href={href([name])} aria-current={name === view?.name ? 'page' : undefined}><Icon name={menu.icon} />{menu.title}</a>
            ))}
          </nav>
          <Standing status={arrival.status} />
        </header>
        <main ref={main} tabIndex={-1}>
          {broken && <Note tone='warn' role='status'>The service does not answer, so this page may be out of date. Trying again.</Note>}
          <Shown key={page} view={view} address={address} />
        </main>
      </div>
    </VisitContext.Provider>
  )
}

function Shown ({ view, address }: { view?: View, address: Address }): VNode {
  const [error, reset] = useErrorBoundary(error => reportError(error))
  if (error) return <Page title='This page could not be shown'><Failure error={error} retry={reset} /></Page>
  if (!view) return <Page title='No such page'><Empty title='There is nothing at this address'><a href='#/'>Go to the first page</a></Empty></Page>
  return <view.component path={address.path} query={address.query} />
}

function Standing ({ status: { caller, model, demo, recording } }: { status: Status }): VNode {
  return (
    <div class='standing'>
      {demo && <p><strong>Demo</strong>The sandbox, a stand-in for IRIS</p>}
      {recording
        ? <p><strong>A recording answers</strong>{recording.model}, <Time at={recording.recordedAt} /></p>
        : <p><strong>{model === null ? 'Checks answer' : 'The agent answers'}</strong>{model ?? 'No model is configured'}</p>}
      <div class='row spread'>
        <p><strong>{caller.name}</strong>{caller.role}</p>
        <Button kind='quiet' onClick={() => post('sign-out', {}).finally(() => location.reload())}>Sign out</Button>
      </div>
    </div>
  )
}
