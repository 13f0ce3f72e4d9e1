import type { FunctionComponent } from 'preact'
import type { IconName } from './parts/icon.tsx'
import { Runs } from './runs/runs.tsx'
import type { Address } from './shell/address.ts'

export interface View {
  /** The first part of the address: `#/runs/ID` shows the view `runs`, whose `path` is then `[ID]`. */
  name: string
  component: FunctionComponent<Pick<Address, 'path' | 'query'>>
  /** Left out, the view is reached only by links. */
  menu?: { title: string, icon: IconName }
}

/** In the order of the menu. The first is the home page. */
export const VIEWS: View[] = [
  { name: 'runs', component: Runs, menu: { title: 'Investigations', icon: 'search' } }
]
