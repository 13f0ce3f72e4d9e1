import t from 'tap'
import { readError } from '../../production/model/errors.ts'
import { adt, idsAt, site } from './site.ts'

const receipt = async (destination, id) => await (await fetch(destination.receiptUrl.replace('{id}', id))).json()
const overHttp = { service: { TargetConfigNames: 'Web' } }

const CASES = [
  // The target, the behaviour, then the request's status, the last error's innermost code, the tries that arrived, and the receipt.
  ['Lab', { kind: 'stall', keeps: true }, 'error', 'ErrTCPTerminatedReadTimeoutExpired', 1, 'held'],
  ['Lab', { kind: 'stall', keeps: false }, 'error', 'ErrTCPTerminatedReadTimeoutExpired', 1, 'absent'],
  ['Lab', { kind: 'close', keeps: false }, 'error', '#5002', 4, 'absent'],
  ['Lab', { kind: 'drop' }, 'error', 'ErrTCPTerminatedReadTimeoutExpired', 0, 'absent'],
  ['Lab', { kind: 'refuse-certificate' }, 'error', '#6085', 0, 'absent'],
  ['Lab', { kind: 'unframed', keeps: false }, 'error', 'ErrEndBlock', 1, 'absent'],
  ['Web', { kind: 'accept' }, 'completed', undefined, 1, 'held'],
  ['Web', { kind: 'refuse', code: 422, text: '{"field":"x"}' }, 'error', 'ErrHTTPStatus', 1, 'rejected'],
  ['Web', { kind: 'refuse', code: 502 }, 'error', 'ErrHTTPStatus', 1, 'absent'],
  ['Web', { kind: 'refuse', code: 503 }, 'error', 'ErrHTTPStatus', 4, 'absent'],
  ['Web', { kind: 'stall', keeps: true }, 'error', '#5922', 1, 'held'],
  ['Web', { kind: 'close', keeps: true }, 'error', '#6097', 1, 'held'],
  ['Web', { kind: 'refuse-certificate' }, 'error', '#6085', 0, 'absent']
]

for (const [target, behaviour, ...expected] of CASES) {
  t.test(`${target}: ${JSON.stringify(behaviour)}`, async t => {
    const running = await site(t, { service: { TargetConfigNames: target } })
    const destination = running[target.toLowerCase()]
    destination.behave(behaviour)
    await running.send('M1')
    const code = readError(running.logs('error').at(-1) ?? '').codes.at(-1)
    t.strictSame([...running.statuses(target), code, destination.arrivals().length, (await receipt(destination, 'M1')).status], expected)
  })
}

t.test('an HTTP error carries the status, Retry-After and the body', async t => {
  const { web, send, logs } = await site(t, overHttp)
  web.behave({ kind: 'refuse', code: 429, retryAfter: '30', text: '{"error":"slow down"}' })
  await send('M1')
  t.match(readError(logs('error')[0]), { httpStatus: 429, retryAfter: '30', reply: '{"error":"slow down"}' })
})

t.test('a closed port fails before any write, and works once it is open', async t => {
  for (const [target, code] of [['Lab', 'ErrOutConnectExpired'], ['Web', '#6059']]) {
    const running = await site(t, { service: { TargetConfigNames: target } })
    const destination = running[target.toLowerCase()]
    await destination.close()
    await running.send('M1')
    t.equal((await receipt(destination, 'M1')).status, 'absent')
    await destination.open()
    await running.send('M2')
    t.strictSame([running.statuses(target), idsAt(destination)], [['error', 'completed'], ['M2']])
    t.strictSame(readError(running.logs('error').at(-1)).codes, ['ErrFailureTimeout', code])
  }
})

t.test('credentials are really sent and compared', async t => {
  const credentials = { username: 'engine', password: 'right' }
  const { web, send, statuses, logs } = await site(t, { ...overHttp, web: { Credentials: 'Key' }, deployment: { credentials: { Key: credentials } } })
  web.behave({ kind: 'demand-credentials', credentials })
  await send('M1')
  web.behave({ kind: 'demand-credentials', credentials: { ...credentials, password: 'renewed' } })
  await send('M2')
  t.strictSame(statuses('Web'), ['completed', 'error'])
  t.equal(readError(logs('error')[0]).httpStatus, 401)
})

t.test('an accept can turn into a rejection, which comes back as a message', async t => {
  const { sandbox, namespace, lab, send, headers } = await site(t)
  lab.behave({ kind: 'accept-then-reject', laterMs: 60_000, text: 'Unknown visit', notify: { namespace: 'SITE', service: 'In' } })
  await send('M1', 1000)
  t.equal((await receipt(lab, 'M1')).status, 'held')
  lab.behave({ kind: 'accept' })
  await sandbox.settle()
  t.has(await receipt(lab, 'M1'), { status: 'rejected', copies: 0, text: 'Unknown visit' })
  t.match(namespace.message(headers()[2].ID).content.text, 'MSA|AE|M1|Unknown visit')
})

t.test('a late answer meets the next message', async t => {
  const { sandbox, namespace, lab, statuses } = await site(t, { operation: { ResponseTimeout: 5, FailureTimeout: 1 } })
  lab.behave(({ id }) => id === 'M1' ? { kind: 'refuse', code: 'AE', afterMs: 7000 } : { kind: 'accept', afterMs: 4000 })
  for (const id of ['M1', 'M2']) namespace.submit('In', adt(id))
  await sandbox.settle()
  t.strictSame(statuses('Lab'), ['error', 'suspended'])
})

t.test('receipts count copies, and can be unavailable', async t => {
  const { lab, send } = await site(t)
  await send('M1')
  await send('M1')
  t.has(await receipt(lab, 'M1'), { status: 'held', copies: 2 })
  lab.answerLookups(false)
  t.equal((await fetch(lab.receiptUrl.replace('{id}', 'M1'))).status, 503)
})
