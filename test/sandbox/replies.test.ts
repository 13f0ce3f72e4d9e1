import t from 'tap'
import { readError } from '../../production/model/errors.ts'
import { site } from './site.ts'

// What a real IRIS did, as recorded in SylvainGuilbaud/hl7-ack-investigation: the final status, and how often the receiver got the message.
const ACTIONS = ['', ':?R=F,:?E=S,:~=S,:?A=C,:*=S,:I?=W,:T?=C', ':?R=W,:?E=W,:~=F,:?A=C,:T?=C,:*=F']
const RECORDED = [
  ['AA', { kind: 'accept' }, 'completed 1', 'completed 1', 'completed 1'],
  ['AE', { kind: 'refuse', code: 'AE' }, 'suspended 1', 'suspended 1', 'completed 1'],
  ['AR', { kind: 'refuse', code: 'AR' }, 'error 6', 'error 1', 'completed 1'],
  ['AA naming another id', { kind: 'wrong-id', id: 'OTHER' }, 'completed 1', 'completed 1', 'completed 1'],
  ['no MSA', { kind: 'no-msa' }, 'suspended 1', 'suspended 1', 'error 1'],
  ['no framing', { kind: 'unframed' }, 'error 1', 'error 1', 'error 1'],
  ['closes', { kind: 'close', keeps: true }, 'error 6', 'error 6', 'error 6'],
  // The record does not give the delay. Two tries ending in error mean that it outlasted both.
  ['late ACK', { kind: 'accept', afterMs: 20_000 }, 'error 2', 'error 2', 'error 2']
]

async function tried (t, behaviour, actions = '') {
  const operation = { RetryInterval: 2, FailureTimeout: 10, ResponseTimeout: 5, ReplyCodeActions: actions }
  const running = await site(t, { service: { TargetConfigNames: 'Lab' }, operation })
  running.lab.behave(behaviour)
  await running.send('M1')
  return running
}

for (const [reply, behaviour, ...cells] of RECORDED) {
  for (const [column, actions] of ACTIONS.entries()) {
    t.test(`${reply} under ${actions || 'the default actions'}`, async t => {
      const { statuses, lab, headers } = await tried(t, behaviour, actions)
      t.equal(`${statuses('Lab')} ${lab.arrivals().length}`, cells[column])
      t.equal(headers().length, 1, 'no response header is stored')
    })
  }
}

t.test('an AR that is retried leaves the recorded sequence of log rows', async t => {
  const { namespace, logs } = await tried(t, { kind: 'refuse', code: 'AR' })
  const rows = namespace.rows('SELECT Text FROM "Ens_Util.Log" WHERE ConfigName = ? ORDER BY ID', 'Lab').slice(1)
  t.strictSame(rows.map(({ Text }) => Text.replace('ERROR <Ens>ErrGeneral: ', '').split(' ')[0]),
    [...Array(5).fill('Retrying'), 'Attempting', 'Disconnecting', 'Opened', 'Retrying', 'Discarding'])
  t.match(logs('error')[0], "MSA code 'AR' matched ReplyCodeActions 1-6 : ':?R=RF,:?E=S,:~=S,:?A=C,:*=S,:I?=W', resulting in Action code RF : MSH|")
  t.has(readError(logs('error').at(-1)), { codes: ['ErrGeneral', 'ErrFailureTimeout', 'ErrGeneral'], ack: { code: 'AR', answers: 'M1' } })
})

t.test('an accept leaves no trace, even one that names another message', async t => {
  for (const behaviour of [{ kind: 'accept' }, { kind: 'wrong-id', id: 'OTHER' }]) {
    const { logs } = await tried(t, behaviour)
    t.strictSame([...logs('error'), ...logs('warning')], [])
  }
})
