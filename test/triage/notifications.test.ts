import { once } from 'node:events'
import { createServer } from 'node:http'
import { json, text } from 'node:stream/consumers'
import { SMTPServer } from 'smtp-server'
import t from 'tap'
import { movement, order } from '../../fixtures/demo/erp.ts'
import { erpRig } from './rig.ts'

async function listeners (t) {
  const heard = { posts: [] as any[], mails: [] as any[], status: 200 }
  const web = createServer(async (request, response) => {
    const body = await json(request)
    if (heard.status === 200) heard.posts.push(body)
    response.writeHead(heard.status).end()
  }).listen(0, '127.0.0.1')
  const smtp = new SMTPServer({
    authOptional: true,
    disableReverseLookup: true,
    disabledCommands: ['STARTTLS'],
    onData: async (stream, { envelope }, done) =>
      done(null, String(heard.mails.push({ to: envelope.rcptTo[0].address, text: await text(stream) })))
  })
  await Promise.all([once(web, 'listening'), once(smtp.listen(0, '127.0.0.1'), 'listening')])
  t.teardown(() => { web.close().closeAllConnections(); smtp.close() })
  const email = { host: '127.0.0.1', port: smtp.server.address().port, security: 'none', from: 'isaiah@example.test', to: ['team@example.test'] }
  return { heard, notifications: { webhooks: [{ name: 'chat', url: `http://127.0.0.1:${(web.address() as any).port}/` }], email } }
}

t.test('a storm is told once when it starts and once when it ends', async t => {
  const { heard, notifications } = await listeners(t)
  const rig = await erpRig(t, { name: 'erp', config: { notifications } })
  for (let index = 0; index < 3; index++) {
    rig.send(order(`A-10${index}`, 'C', { Currency: 'eur' }))
    await rig.run(30, 15)
  }
  await rig.run(150, 50)
  t.same(heard.posts.map(({ occasion, count }) => [occasion, count]), [['started', 1], ['ended', 3]])
  t.same(heard.mails.map(({ to }) => to), ['team@example.test', 'team@example.test'])
})

t.test('an urgent one goes masked to the contact on duty, and repeats until it is acknowledged', async t => {
  const { heard, notifications } = await listeners(t)
  const rig = await erpRig(t, { name: 'erp', config: { notifications }, plainFields: [] })
  const contacts = [{ name: 'Nights', email: 'nights@example.test', hours: { from: '20:00', to: '08:00' } }, { name: 'Days', email: 'days@example.test' }]
  await rig.call('interfaces.set', { item: 'To_Warehouse', contacts })
  rig.send(movement('Xanthippe-77'))
  await rig.run(2000, 250)
  t.same(heard.posts.map(({ occasion }) => occasion), ['started', 'reminder'])
  t.match(heard.mails, [{ to: 'days@example.test', text: /Subject: \[isaiah\] Urgent: To_Warehouse failed/ }, {}])
  t.match((await rig.incidents())[0].decision.reason, /Xanthippe/)
  t.notMatch(JSON.stringify(heard), /Xanthippe/)
  await rig.call('incidents.acknowledge', { incidentId: heard.posts[0].incidentId })
  await rig.run(2000, 1000)
  t.equal(heard.posts.length, 2)
})

t.test('a channel that fails is tried again after a restart, and the other is not written to twice', async t => {
  const { heard, notifications } = await listeners(t)
  const rig = await erpRig(t, { name: 'erp', config: { notifications } })
  heard.status = 500
  rig.send(movement('SKU-999'))
  await rig.run(30, 15)
  t.match((await rig.incidents())[0].steps.at(-1), { stage: 'notification', summary: /status 500/ })
  await rig.restart()
  heard.status = 200
  await rig.run(60, 30)
  t.same([heard.posts.length, heard.mails.length], [1, 1])
})

t.test('the demo wakes nobody', async t => {
  const { heard, notifications } = await listeners(t)
  const rig = await erpRig(t, { config: { notifications } })
  rig.send(movement('SKU-999'))
  await rig.run(4)
  t.same([(await rig.incidents()).length, heard.posts, heard.mails], [1, [], []])
})

t.test('mail is not sent in the clear unless that is asked for', async t => {
  const { heard, notifications } = await listeners(t)
  const rig = await erpRig(t, { name: 'erp', config: { notifications: { email: { ...notifications.email, security: undefined } } } })
  rig.send(movement('SKU-999'))
  await rig.run(4)
  t.same(heard.mails, [])
  t.match((await rig.incidents())[0].steps.at(-1).summary, /STARTTLS/)
})
