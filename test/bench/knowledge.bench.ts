// Runbook search, and what skills add to a run. With ISAIAH_EMBEDDING_MODEL set, search is also measured with embeddings.
import { embedderOf, embedPassages } from '../../harness/knowledge/embeddings.ts'
import { refreshLibrary } from '../../harness/knowledge/library.ts'
import { searchKnowledge } from '../../harness/knowledge/search.ts'
import { learnFrom, selectSkill } from '../../harness/knowledge/skills/learning.ts'
import { acceptSkill } from '../../harness/knowledge/skills/review.ts'
import { situationOf } from '../../harness/knowledge/skills/signs.ts'
import { readEvidence } from '../../harness/productions.ts'
import { investigate } from '../../harness/runs/investigate.ts'
import { openService } from '../../harness/service.ts'
import { openBench, openCase } from '../../standalone/eval/bench.ts'
import { survey } from '../../verifier/survey.ts'
import { QUESTIONS } from '../knowledge/questions.ts'
import { temporaryHome } from '../support/home.ts'
import { median } from './measure.ts'

const cases = process.argv.includes('--small') ? 31 : 310
const embeddingModel = process.env.ISAIAH_EMBEDDING_MODEL
delete process.env.ISAIAH_EMBEDDING_MODEL
delete process.env.ISAIAH_MODEL

await measureSearch('words alone (the baseline)', false, true)
if (embeddingModel) {
  await measureSearch(`words and ${embeddingModel}`, embeddingModel, true)
  await measureSearch(`words and ${embeddingModel}, shown masked text`, embeddingModel, false)
}
await measureHook()

async function measureSearch (label, embeddingModel, local) {
  const service = openService({ home: temporaryHome({ model: { local }, knowledge: { embeddingModel } }) })
  refreshLibrary(service)
  const embedder = await embedderOf(service)
  if (embedder) await embedPassages(service, embedder, 10_000, service.closing)
  const [ranks, times] = [[], []]
  for (const [cause, question] of Object.entries(QUESTIONS)) {
    const started = performance.now()
    const { hits, problems } = await searchKnowledge(service, question, { limit: 3 })
    times.push(performance.now() - started)
    if (problems.length > 0) throw new Error(problems[0])
    ranks.push(hits.findIndex(hit => hit.id === cause))
  }
  const [first, shown] = [ranks.filter(rank => rank === 0).length, ranks.filter(rank => rank >= 0).length]
  console.log(`Search, ${label}: first for ${first} of ${ranks.length} complaints, in the top three for ${shown}; ${median(times).toFixed(1)} ms`)
  await service.close()
}

/** The evidence is as fresh as it is in a checks run, where only the checks have been over it. */
async function measureHook () {
  await using service = openBench()
  const { ledger } = service
  const [added, whole] = [[], []]
  for (let seed = 0; seed < cases; seed++) {
    await using opened = await openCase(service, seed)
    const { production, question } = opened
    const startedRun = performance.now()
    const run = await investigate(service, production, question, { model: null, actor: 'bench' })
    whole.push(performance.now() - startedRun)
    if (run.verdict !== 'verified') continue
    if (run.skillProposal) acceptSkill(ledger, run.skillProposal.revision, 'bench')
    const evidence = await readEvidence(production, question.scope, { reader: 'verifier', statements: question.statements })
    survey(evidence)
    ledger.transaction(() => {
      const started = performance.now()
      selectSkill(ledger, run, () => situationOf(evidence))
      learnFrom(ledger, run, situationOf(evidence))
      added.push(performance.now() - started)
    })
  }
  console.log(`Selecting a skill and reviewing the run: ${median(added).toFixed(2)} ms of a checks run's ${median(whole).toFixed(1)} ms ` +
    `(medians of ${added.length} verified runs; target: under 1 ms)`)
}
