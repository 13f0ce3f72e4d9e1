import type { Ref } from '../../../production/model/records.ts'
import type { Stage, Subject } from '../../../verifier/types.ts'

/** One thing that the records say, in plain words. It never says why, and no cause's check had a part in it. */
export interface Fact {
  text: string
  refs: Ref[]
  /** The places in the message's path that it speaks of. Background has none. */
  stages: Stage[]
  /** The names that it mentions, which a finding may then be about. */
  about: Subject
  /** For a rule's condition: each literal in it, beside each value that it saw. */
  compared?: Array<{ literal: string, value: string }>
}

export const fact = (text: string, refs: Ref[], stages: Stage[] = [], about: Subject = {}): Fact => ({ text, refs, stages, about })
