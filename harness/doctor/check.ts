import { messageOf } from '../refusal.ts'

/** `untried`: nothing here could show it either way. Only `failed` stops a pass. */
export type Status = 'ok' | 'warning' | 'untried' | 'failed'

/** A detail holds counts and names of items. Whatever a server or destination wrote stands in `quote`, and is masked. */
export interface DoctorCheck { name: string, status: Status, detail: string }

export type Result = [status: Status, detail: string]

/** A check that throws has failed, and the others still run. */
export async function tried (name: string, work: () => Result | Promise<Result>, onFault: Status = 'failed'): Promise<DoctorCheck> {
  try {
    const [status, detail] = await work()
    return { name, status, detail }
  } catch (error) {
    return { name, status: onFault, detail: messageOf(error) }
  }
}

export const passes = (checks: DoctorCheck[]): boolean => checks.every(check => check.status !== 'failed')
