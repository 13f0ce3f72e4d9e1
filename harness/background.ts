import { auditJob } from './access/audit.ts'
import { takeLease } from './ledger/leases.ts'
import { retentionJob } from './ledger/retention.ts'
import { plansJob } from './plans/watch.ts'
import { messageOf } from './refusal.ts'
import type { Service } from './service.ts'
import { triageJob } from './triage/work.ts'
import { uploadsJob } from './views/uploads.ts'

/** Work that a serving process repeats. Of several services on one home, only one does a job at a time. */
export interface Job {
  name: string
  everyMs: number
  run (service: Service, signal: AbortSignal): Promise<void> | void
}

const JOBS: Job[] = [
  auditJob,
  triageJob,
  plansJob,
  uploadsJob,
  retentionJob
]

export function startBackground (service: Service, jobs = JOBS): void {
  for (const job of jobs) service.detach(repeat(service, job))
}

async function repeat (service: Service, job: Job): Promise<void> {
  while (!service.closing.aborted) {
    try {
      using lease = takeLease(service.ledger, `job:${job.name}`)
      if (lease) await job.run(service, AbortSignal.any([service.closing, lease.lost]))
    } catch (error) {
      if (!service.closing.aborted) service.logFailure({ job: job.name, message: messageOf(error) }, 'A background job failed and will be tried again')
    }
    await Promise.allSettled([service.clock.sleep(job.everyMs, service.closing)])
  }
}
