import { ackMismatch } from './causes/ack-mismatch.ts'
import { codeError } from './causes/code-error.ts'
import { contentRefused } from './causes/content-refused.ts'
import { credentialsRefused } from './causes/credentials-refused.ts'
import { deadConnection } from './causes/dead-connection.ts'
import { destinationBusy } from './causes/destination-busy.ts'
import { destinationUnreachable } from './causes/destination-unreachable.ts'
import { downstreamFallback } from './causes/downstream-fallback.ts'
import { duplicateRoute } from './causes/duplicate-route.ts'
import { failureRecordedAsSuccess } from './causes/failure-recorded-as-success.ts'
import { filtered } from './causes/filtered.ts'
import { framingMismatch } from './causes/framing-mismatch.ts'
import { intakeError } from './causes/intake-error.ts'
import { itemDisabled } from './causes/item-disabled.ts'
import { jobHung } from './causes/job-hung.ts'
import { lookupMiss } from './causes/lookup-miss.ts'
import { neverReceived } from './causes/never-received.ts'
import { noRuleApplied } from './causes/no-rule-applied.ts'
import { outOfOrder } from './causes/out-of-order.ts'
import { outcomeUnknown } from './causes/outcome-unknown.ts'
import { queueBlocked } from './causes/queue-blocked.ts'
import { refusedAfterAccept } from './causes/refused-after-accept.ts'
import { resourceExhausted } from './causes/resource-exhausted.ts'
import { ruleMismatch } from './causes/rule-mismatch.ts'
import { schemaMismatch } from './causes/schema-mismatch.ts'
import { senderDuplicate } from './causes/sender-duplicate.ts'
import { sourceDataWrong } from './causes/source-data-wrong.ts'
import { transformDamage } from './causes/transform-damage.ts'
import { unknownTarget } from './causes/unknown-target.ts'
import { wrongSetting } from './causes/wrong-setting.ts'
import type { Cause } from './types.ts'

/** Every cause but `no_fault`. One that can bring another about comes before it, and findings are reported in this order. */
export const FAULTS: Cause[] = [
  resourceExhausted, wrongSetting, sourceDataWrong, senderDuplicate, framingMismatch, intakeError,
  neverReceived, schemaMismatch, codeError, unknownTarget, lookupMiss, noRuleApplied,
  filtered, ruleMismatch, transformDamage, duplicateRoute, downstreamFallback, itemDisabled,
  queueBlocked, jobHung, outOfOrder, failureRecordedAsSuccess, credentialsRefused, destinationUnreachable,
  destinationBusy, deadConnection, ackMismatch, outcomeUnknown, refusedAfterAccept, contentRefused
]
