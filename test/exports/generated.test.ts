import t from 'tap'
import { readEvidence } from '../../harness/productions.ts'
import { capture } from '../../production/read/exports/capture.ts'
import { openExports } from '../../production/read/exports/open.ts'
import { openBench, openCase } from '../../standalone/eval/bench.ts'
import { survey } from '../../verifier/survey.ts'
import { CAUSE_IDS } from '../../verifier/types.ts'
import { newFolder } from './folder.ts'

t.test('for a generated case of every cause, a capture proves what the server proves, and nothing that was not injected', async t => {
  await using service = openBench()
  for (const seed of CAUSE_IDS.keys()) {
    await using opened = await openCase(service, seed)
    const { production, question: { scope, statements }, truth, sandbox } = opened
    const causesIn = async each => survey(await readEvidence(each, scope, { reader: 'verifier', statements })).holding.map(({ cause }) => cause)
    const live = await causesIn(production)
    const window = { from: '2000-01-01T00:00:00.000Z', to: await production.source.now() }
    const options = { receipts: production.receipts, intent: production.intent(), pause: sandbox.advance }
    const extent = scope.sessionId ? { sessionIds: [scope.sessionId] } : { window }
    const { directory } = await capture(production.source, newFolder(), { ...options, ...extent })
    const { source, receipts, intent } = await openExports(directory, { cacheDirectory: newFolder() })
    const saved = await causesIn({ ...production, verifierSource: source, receipts, intent: () => intent })
    await source.close()
    t.strictSame(saved, live, `${opened.cause}: ${opened.variant}`)
    t.strictSame(saved.filter(cause => ![...truth.injected, ...truth.also].some(fault => fault.cause === cause)), [])
  }
})
