import t from 'tap'
import { killRepeatedly } from './crashes.ts'

t.setTimeout(1_200_000)

t.test('100 kills without a probe: no write twice, none unapproved, none lost without a review', { timeout: 1_200_000 }, t =>
  killRepeatedly(t, { probe: false, kills: 100, seed: Number(process.env.CRASH_SEED ?? 19700101) }))
