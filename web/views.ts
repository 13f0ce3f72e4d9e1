import type { FunctionComponent } from 'preact'
import { Chat } from './chat/chat.tsx'
import { Changes } from './changes/changes.tsx'
import { Files } from './files/files.tsx'
import { Inbox } from './inbox/inbox.tsx'
import { Learning } from './learning/learning.tsx'
import { ProductionMap } from './map/map.tsx'
import type { IconName } from './parts/icon.tsx'
import { Runs } from './runs/runs.tsx'
import type { Address } from './shell/address.ts'
import { Trace } from './trace/trace.tsx'

export type ViewProps = Pick<Address, 'path' | 'query'>

export interface View {
  /** The first part of the address: `#/runs/ID` shows the view `runs`, whose `path` is then `[ID]`. */
  name: string
  component: FunctionComponent<ViewProps>
  /** Left out, the view is reached only by links. */
  menu?: { title: string, icon: IconName }
}

/** In the order of the menu. The first is the home page. */
export const VIEWS: View[] = [
  { name: 'inbox', component: Inbox, menu: { title: 'Inbox', icon: 'inbox' } },
  { name: 'runs', component: Runs, menu: { title: 'Investigations', icon: 'search' } },
  { name: 'trace', component: Trace },
  { name: 'changes', component: Changes, menu: { title: 'Changes', icon: 'change' } },
  { name: 'map', component: ProductionMap, menu: { title: 'Production map', icon: 'map' } },
  { name: 'files', component: Files, menu: { title: 'Bring your files', icon: 'upload' } },
  { name: 'learning', component: Learning, menu: { title: 'Learning', icon: 'book' } },
  { name: 'chat', component: Chat, menu: { title: 'Chat', icon: 'chat' } }
]
