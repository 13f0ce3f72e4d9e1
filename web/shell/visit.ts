import { createContext } from 'preact'
import { useContext } from 'preact/hooks'
import type { Output } from './api.ts'

export interface Arrival { status: Output<'status.show'>, names: Output<'views.names'> }

export interface Visit extends Arrival {
  /** The person asked to see patient data on this page. Leaving the page masks it again. */
  reveal: boolean
  setReveal (reveal: boolean): void
}

export const VisitContext = createContext<Visit | null>(null)

export const useVisit = (): Visit => useContext(VisitContext)!
