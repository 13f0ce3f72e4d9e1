import type { VNode } from 'preact'
import { useLayoutEffect, useState } from 'preact/hooks'
import { Failure, Loading } from '../parts/states.tsx'
import { ApiError, call, post, SIGNED_OUT } from './api.ts'
import { Frame } from './frame.tsx'
import { SignIn } from './sign-in.tsx'
import type { Arrival } from './visit.ts'

type State = { kind: 'starting' } | { kind: 'out', error?: Error } | { kind: 'down', error: Error } | { kind: 'in', arrival: Arrival }

export function App (): VNode {
  const [state, setState] = useState<State>({ kind: 'starting' })
  const enter = (): void => { arrive().then(setState) }
  useLayoutEffect(() => {
    const leave = (): void => setState(last => last.kind === 'in' ? { kind: 'out' } : last)
    const relink = (): void => { if (location.hash.startsWith('#token=')) enter() }
    enter()
    window.addEventListener(SIGNED_OUT, leave)
    window.addEventListener('hashchange', relink)
  }, [])
  if (state.kind === 'in') return <Frame arrival={state.arrival} />
  return (
    <main class='door'>
      <h1 class='brand'><img src='icon.svg' alt='' />isaiah</h1>
      {state.kind === 'starting' && <Loading />}
      {state.kind === 'down' && <Failure error={state.error} retry={enter} />}
      {state.kind === 'out' && <SignIn refusal={state.error} onDone={enter} />}
    </main>
  )
}

async function arrive (): Promise<State> {
  const token = /^#token=(.+)$/.exec(location.hash)?.[1]
  try {
    if (token) {
      location.replace('#/')
      await post('sign-in', { token })
    }
    const [status, names] = await Promise.all([call('status.show', {}), call('views.names', {})])
    return { kind: 'in', arrival: { status, names } }
  } catch (error) {
    const signedOut = error instanceof ApiError && error.code === 'signed_out'
    return signedOut ? { kind: 'out', error: token ? error : undefined } : { kind: 'down', error: error as Error }
  }
}
