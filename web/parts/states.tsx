import type { ComponentChildren, VNode } from 'preact'
import type { Query } from '../shell/query.ts'
import { Button } from './controls.tsx'
import { Prose, type Tone } from './text.tsx'

/** A query's answer, or that it is coming, or why it is not. */
export function Loaded<T> ({ query, children }: { query: Query<T>, children (data: T): ComponentChildren }): VNode {
  return (
    <>
      <Failure error={query.error} retry={query.refresh} />
      {query.data !== undefined ? children(query.data) : !query.error && <Loading />}
    </>
  )
}

export const Loading = ({ children = 'Loading' }: { children?: ComponentChildren }): VNode =>
  <p class='loading' role='status'><span class='spinner' />{children}</p>

export function Failure ({ error, retry }: { error: Error | undefined, retry? (): void }): VNode | null {
  if (!error) return null
  return (
    <div class='note bad row spread' role='alert'>
      <span class='lines'><Prose>{error.message}</Prose></span>
      {retry && <Button onClick={retry}>Try again</Button>}
    </div>
  )
}

export const Empty = ({ title, children }: { title: string, children?: ComponentChildren }): VNode =>
  <div class='empty'><strong>{title}</strong>{children && <p>{children}</p>}</div>

export const Note = ({ tone = 'plain', role, children }: { tone?: Tone, role?: 'status', children: ComponentChildren }): VNode =>
  <div class={`note ${tone}`} role={role}>{children}</div>
