import t from 'tap'
import { isMiss, score } from '../../standalone/eval/score.ts'
import { summarise } from '../../standalone/eval/summary.ts'

const blank = { cause: 'lookup_miss', subject: { table: 'Codes', key: 'X1' } }
const refusal = { cause: 'content_refused', subject: { item: 'To_Lab' } }
const elsewhere = { cause: 'content_refused', subject: { item: 'To_Ward' } }

function scored (attempts, { alsoHolds = [], undecidable = null, promptTokens = 0, seconds = 1 } = {}) {
  const generated = {
    seed: 1,
    cause: 'lookup_miss',
    variant: 'blank',
    twists: [],
    truth: { injected: [blank], also: [refusal], undecidable }
  }
  return score(
    'tested',
    generated,
    {
      attempts: attempts.map(([finding, outcome]) => ({ finding, outcome, checks: [] })),
      alsoHolds: alsoHolds.map(finding => ({ finding })),
      usage: { promptTokens, completionTokens: 1, modelRequests: attempts.length },
      halt: null
    },
    seconds
  )
}

t.test("an answer is judged by the injector's truth", async t => {
  t.match(scored([[blank, 'verified']]), { outcome: 'right', rightAtFirst: true })
  t.match(
    scored([
      [elsewhere, 'rejected'],
      [blank, 'verified']
    ]),
    { outcome: 'right', rightAtFirst: false }
  )
  t.match(scored([[blank, 'inconclusive']]), { outcome: 'abstained', rightAtFirst: false }, 'a right guess that is not verified')
  t.equal(scored([[refusal, 'verified']]).outcome, 'beside')
  t.match(
    scored([[elsewhere, 'verified']]),
    { outcome: 'wrong', untrue: ['content_refused(To_Ward)'] },
    'a true cause with a wrong subject'
  )
  t.match(
    scored([[blank, 'verified']], { alsoHolds: [elsewhere] }),
    { outcome: 'wrong', rightAtFirst: false },
    'a false finding beside a right one'
  )
})

t.test('abstaining is a miss only where the case is decidable', async t => {
  t.ok(isMiss(scored([])))
  t.notOk(isMiss(scored([], { undecidable: 'Purged.' })))
  t.ok(isMiss(scored([[elsewhere, 'verified']], { undecidable: 'Purged.' })))
})

t.test('rates count decidable cases, and costs count all', async t => {
  const [summary] = summarise([
    scored([[blank, 'verified']], { promptTokens: 100, seconds: 2 }),
    scored(
      [
        [elsewhere, 'rejected'],
        [blank, 'verified']
      ],
      { promptTokens: 900, seconds: 4 }
    ),
    scored([[blank, 'verified']], { promptTokens: 200, undecidable: 'Purged.' }),
    scored([[elsewhere, 'verified']], { promptTokens: 400, seconds: 3 })
  ])
  t.hasStrict(summary, {
    cases: 4,
    decidable: 3,
    rightAtFirst: 1,
    rightInTheEnd: 2,
    verifiedUndecidable: 1,
    wrongButVerified: 1,
    medianPromptTokens: 300,
    requests: 5,
    secondsPerCorrect: 5
  })
})
