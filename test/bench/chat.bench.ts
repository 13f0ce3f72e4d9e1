// How often a real model completes each example agent's demo.
// node test/bench/chat.bench.ts [--model NAME] [--small] [--runs N] [--only DEMO] [--steps guided|free] [--verbose]
import { readFileSync } from 'node:fs'
import { basename } from 'node:path'
import { parseArgs } from 'node:util'
import { exampleAgents } from '../../fixtures/agents/examples.ts'
import { readCatalog } from '../../harness/chat/catalog.ts'
import { sendOperation } from '../../harness/chat/operations.ts'
import { invoke } from '../../harness/operation.ts'
import { openService } from '../../harness/service.ts'
import { transcriptLines } from '../../standalone/commands/ask-lines.ts'
import { DEMOS, missed } from '../chat/demos.ts'
import { lastTurn, writeSite } from '../chat/site.ts'
import { temporaryHome } from '../support/home.ts'
import { approver } from '../support/service.ts'

const text = { type: 'string' } as const
const flag = { type: 'boolean' } as const
const { values } = parseArgs({ options: { model: text, runs: text, only: text, steps: text, small: flag, verbose: flag } })
const model = values.model ?? (process.env.ISAIAH_MODEL || 'isaiah-small')
const runs = Math.min(10, Number(values.runs ?? (values.small ? 1 : 10)))

console.log(`${model}, ${runs} cases of each demo. There is no target. With no model there is no chat, so the baseline is the same model`)
console.log('choosing freely among its tools ("free"); "guided" is what a model without native tool calls gets by default.')
for (const steps of values.steps ? [values.steps] : ['guided', 'free']) {
  // The cases are not the agents' example prompts, so they would be masked for a model that is not declared local.
  const service = openService({ home: temporaryHome({ model: { local: true } }), model, exampleAgents: exampleAgents() })
  await service.model()
  for (const { file } of readCatalog(service).files) {
    writeSite(service.home, { [basename(file)]: readFileSync(file, 'utf8').replace('---\n', `---\nsteps: ${steps}\n`) })
  }
  for (const agent of values.only ? [values.only] : Object.keys(DEMOS)) await measure(service, agent, steps)
  await service.close()
}

async function measure (service, agent, steps) {
  const startedMs = performance.now()
  const totals = { completed: 0, worded: 0, tokens: 0, byModel: 0, byCode: 0 }
  for (let index = 0; index < runs; index++) {
    const demo = DEMOS[agent](index)
    const turns = []
    for (const text of demo.messages) {
      const chatId = turns[0]?.chat.chatId
      turns.push(lastTurn(await invoke(service, approver, sendOperation, chatId ? { text, chatId } : { text, agent }, { reveal: true })))
    }
    const { chat } = turns.at(-1)
    const faults = [...turns.flatMap(turn => turn.error?.code ?? []), ...missed(demo.steps(turns))]
    const wording = missed(demo.words(turns))
    totals.completed += Number(faults.length === 0)
    totals.worded += Number(faults.length + wording.length === 0)
    totals.tokens += chat.usage.promptTokens + chat.usage.completionTokens
    for (const call of turns.flatMap(turn => turn.calls)) totals[call.by === 'model' ? 'byModel' : 'byCode']++
    if (values.verbose) console.error(transcriptLines(chat).join('\n'))
    console.error(`  ${agent} ${steps} case ${index}: ${faults.length + wording.length === 0 ? 'ok' : `missed ${[...faults, ...wording].join(', ')}`}`)
  }
  const each = total => (total / runs).toFixed(1)
  console.log(`${agent.padEnd(10)} ${steps.padEnd(6)} completed ${totals.completed}/${runs}; with the replies right too ${totals.worded}/${runs}; ` +
    `a run: ${each(totals.byModel)} calls by the model, ${each(totals.byCode)} by code, ${each(totals.tokens)} tokens, ` +
    `${each((performance.now() - startedMs) / 1000)} s`)
}
