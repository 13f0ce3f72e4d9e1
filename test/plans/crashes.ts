// Kills a service with SIGKILL while it applies a rule, rolls it back or resends two messages: on both sides of every ledger commit,
// before, during and after every write to the server, and then at random. The sandbox lives on, and its destinations are the judge.
import { fork } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { receiptProbe, writerOf } from '../../fixtures/demo/production.ts'
import { startSandbox } from '../../fixtures/sandbox/sandbox.ts'
import { issueDemoKey } from '../../harness/access/keys.ts'
import { checkAudit } from '../../harness/access/audit.ts'
import { readEvents } from '../../harness/ledger/events.ts'
import { applyPlan } from '../../harness/plans/apply.ts'
import { approveByKey } from '../../harness/plans/approve.ts'
import { createPlan } from '../../harness/plans/create.ts'
import { planRollback } from '../../harness/plans/rollback.ts'
import { listPlans, loadPlan } from '../../harness/plans/store.ts'
import { checkPlan } from '../../harness/plans/watch.ts'
import { testService } from '../support/service.ts'
import { deploySite, isWrite, RULE, ruleFor, startProxy } from './site.ts'

const KINDS = ['apply', 'rollback', 'resend']
const toSouth = { kind: 'edit-rule', rule: RULE, from: 'NORTH', to: 'SOUTH' }

export async function killRepeatedly (t, { probe, kills, seed }) {
  t.comment(`seed ${seed}; CRASH_SEED sets another`)
  const below = bound => (seed = seed * 48271 % 2147483647) % bound
  const world = await openWorld(t, probe)
  const tally = {}
  const killed = () => Object.values<number>(tally).reduce((sum, count) => sum + count, 0)
  const round = async (kind, plan) => {
    const { died, status, counts } = await runRound(t, world, kind, plan)
    if (died) tally[`${kind} ${status}`] = (tally[`${kind} ${status}`] ?? 0) + 1
    return { died, counts }
  }

  const sizes = {}
  for (const kind of KINDS) {
    const { edges, writes } = sizes[kind] = (await round(kind, {})).counts
    const points = [
      ...Array.from({ length: edges }, (_, index) => ({ commit: index + 1 })),
      ...Array.from({ length: writes }, (_, index) => ['before', 'late', 'after'].map(phase => ({ write: index + 1, phase }))).flat()
    ]
    for (const point of points) t.ok((await round(kind, point)).died, `${kind} is killed at ${JSON.stringify(point)}`)
  }
  t.comment(`${killed()} kills at fixed steps`)
  while (killed() < kills) {
    const kind = KINDS[below(KINDS.length)]
    await round(kind, { request: 1 + below(sizes[kind].requests), delayMs: below(8) })
  }
  t.comment(`${killed()} kills: ${JSON.stringify(tally)}`)
  for (const kind of KINDS) t.ok(tally[`${kind} review`] > 0 && tally[`${kind} applied`] > 0, `${kind} ended both ways`)
  t.same([world.held('NEVER'), world.lab.arrivals('NEVER')], [0, []], 'the unapproved resend was never made')
  t.same(listPlans(world.service.ledger, { status: 'applying' }), [])
  t.equal((await checkAudit(world.service)).intact, true)
}

async function openWorld (t, probe) {
  // A killed process signs out of nothing.
  const sandbox = await startSandbox({ licenceSlots: 5000 })
  t.teardown(() => sandbox.stop())
  // This sandbox keeps real time, and would knock on the closed port for five seconds to lose each message.
  const site = await deploySite(sandbox, { adapter: { ConnectTimeout: 0.01 } })
  const proxy = await startProxy(t, sandbox.url)
  const connectionsAt = url => ({
    'demo-site': {
      server: { ...sandbox.server('SITE'), url },
      writer: writerOf(sandbox, 'SITE'),
      probes: probe ? [receiptProbe('To_Lab', site.lab)] : [],
      plans: { paceSeconds: 0, replayMessagesMax: 1 }
    }
  })
  const { service, home } = await testService(t, { demo: { connections: connectionsAt(sandbox.url), examples: [] } })
  const plan = change => createPlan(service, { change, actor: 'planner' })
  const approve = ({ planId }) => approveByKey(service, { planId, ...issueDemoKey(service, planId) })
  const { planId: unapproved } = await plan({ kind: 'resend', headers: [(await site.lose('NEVER')).headerId] })

  // The next process loads while this round is prepared and judged.
  const start = () => {
    const env = { ...process.env, NODE_COMPILE_CACHE: join(home, 'cache') }
    const child = fork(join(import.meta.dirname, 'victim.ts'), { env, execArgv: [] })
    return { child, ready: once(child, 'message'), ended: once(child, 'exit') }
  }
  let next = start()
  t.teardown(async () => { await next.ready; next.child.kill(); await next.ended })
  const victim = async () => {
    const taken = next
    await taken.ready
    next = start()
    return taken
  }
  const orders = { home, connections: connectionsAt(proxy.url), unapproved }
  return { ...site, sandbox, proxy, service, plan, approve, victim, orders, rounds: 0 }
}

async function runRound (t, world, kind, point) {
  const { service, proxy } = world
  const name = `${kind} ${JSON.stringify(point)}`
  const { planId, judge } = await (kind === 'resend' ? prepareResend(world) : prepareRule(world, kind))
  proxy.writes.length = 0
  const { died, counts, late } = await applyAndKill(world, planId, point)
  let { status } = await checkPlan(service, planId, 'service')
  await late?.()
  // Whoever asked has heard nothing, and asks again.
  proxy.meddle = (_, pass) => pass()
  const untouched = status === 'approved'
  if (untouched) t.same(proxy.writes, [], `${name}: nothing is written before the claim`)
  status = (await applyPlan(service, planId, { actor: 'lead' })).status
  await world.sandbox.settle()

  const reviewed = readEvents(service.ledger, { subject: planId }).some(({ type }) => type === 'plan.review')
  t.ok(status === 'applied' || (status === 'review' && reviewed), `${name}: it is applied or in review`, { status })
  t.equal(new Set(proxy.writes.map(({ url, body }) => url + body)).size, proxy.writes.length, `${name}: no request was repeated`)
  await judge(t, name, loadPlan(service.ledger, planId))
  return { died, status, counts }
}

async function applyAndKill ({ proxy, victim, orders }, planId, { commit, write, phase, request: nth, delayMs }) {
  const { child, ended } = await victim()
  const counts = { edges: 0, writes: 0, requests: 0 }
  const kill = async () => { child.kill('SIGKILL'); await ended }
  const passing = []
  let late
  proxy.meddle = async (request, pass) => {
    if (++counts.requests === nth) setTimeout(delayMs).then(kill)
    const chosen = isWrite(request) && ++counts.writes === write
    if (chosen && phase === 'late') late = pass
    if (chosen && phase !== 'after') return await kill()
    passing.push(pass())
    const answer = await passing.at(-1)
    return chosen ? await kill() : answer
  }
  child.on('message', ({ edges }) => { counts.edges = edges })
  child.send({ ...orders, planId, commit })
  const [[code, signal]] = await Promise.all([ended, once(child, 'close')])
  if (signal !== 'SIGKILL' && code !== 0) throw new Error(`The service ended with ${code ?? signal}`)
  await Promise.allSettled(passing)
  return { died: signal === 'SIGKILL', counts, late }
}

async function prepareResend (world) {
  const ids = ['A', 'B'].map(letter => `M${++world.rounds}${letter}`)
  world.namespace.edit(ruleFor('NORTH'))
  const headers = []
  for (const id of ids) headers.push((await world.lose(id)).headerId)
  const { planId } = world.approve(await world.plan({ kind: 'resend', headers }))
  const judge = (t, name, { outcome }) => t.same(
    ids.map(id => world.lab.arrivals(id).length), outcome.steps.map(({ state }) => Number(state === 'done')), `${name}: the lab has each once, or the ledger says not`)
  return { planId, judge }
}

async function prepareRule (world, kind) {
  const { service, namespace } = world
  namespace.edit(ruleFor('NORTH'))
  let { planId } = world.approve(await world.plan(toSouth))
  if (kind === 'rollback') {
    await applyPlan(service, planId, { actor: 'lead' })
    planId = world.approve(await planRollback(service, planId, { actor: 'planner' })).planId
  }
  const judge = async (t, name, { status }) => {
    const id = `R${++world.rounds}`
    await world.send(id, undefined, { facility: kind === 'apply' ? 'SOUTH' : 'NORTH' })
    t.ok(world.held(id) === 1 || status === 'review', `${name}: the lab gets the next message, or a person is asked to look`)
  }
  return { planId, judge }
}
