import type { ComponentChildren, VNode } from 'preact'
import { useVisit } from '../shell/visit.ts'

export const useIsApprover = (): boolean => useVisit().status.caller.role === 'approver'

/** A courtesy only: the service refuses a viewer whatever the page shows. With `can`, a viewer is told who may. */
export function ForApprover ({ can, children }: { can?: string, children: ComponentChildren }): VNode | null {
  if (useIsApprover()) return <>{children}</>
  return can ? <p class='muted'>You are signed in as a viewer. An approver can {can}.</p> : null
}
