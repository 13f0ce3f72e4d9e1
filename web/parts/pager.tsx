import type { VNode } from 'preact'
import { hrefWith } from '../shell/address.ts'

/** For a list that is newest first and paged by `before` in the address. */
export function Pager ({ before, next }: { before: string | undefined, next: string | null | undefined }): VNode {
  return (
    <div class='row'>
      {before && <a class='button' href={hrefWith({ before: null })}>Newest</a>}
      {next && <a class='button' href={hrefWith({ before: next })}>Older</a>}
    </div>
  )
}
