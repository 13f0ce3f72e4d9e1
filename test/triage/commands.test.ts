import t from 'tap'
import { isaiah, served, temporaryHome } from '../support/home.ts'

t.test('a served demo finds what went wrong, and a person reviews it from the command line', async t => {
  const home = temporaryHome()
  const { url, token } = await served(t, home, ['demo', '--no-open', '--no-model'])
  const post = async (name, input) => await (await fetch(`${url}/api/${name}`, {
    method: 'POST', headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' }, body: JSON.stringify(input)
  })).json()
  t.match(await post('demo/play', { script: 'follow-up' }), { sent: 2 })

  const played = await isaiah(home, ['demo', '--run', 'follow-up', '--no-model', '--json'])
  t.match(played.json, [{ message: 'SO-1103', action: 'fix', policy: 'approval' }, { message: 'SO-1105', action: 'escalate', policy: 'escalate' }])
  const { incidentId } = played.json[0]
  t.match(await post('incidents/list', { query: 'so-1103' }), { total: 1, incidents: [{ incidentId, key: 'SO-1103' }] }, 'the id of a plain field is readable')

  const metrics = await (await fetch(`${url}/api/metrics`, { headers: { authorization: `Bearer ${token}` } })).text()
  t.match(metrics, /isaiah_incidents_open\{status="waiting"\} [1-9][^]*last_read_timestamp_seconds\{connection="demo-erp"\} [1-9]/)

  const approve = ['incident', 'approve', incidentId, '--demo', '--set', 'ShipDate=2026-11-30']
  t.match(await isaiah(home, approve), { stderr: /needs a note/ })
  t.match(await isaiah(home, [...approve, '--note', 'Agreed with the customer']), { code: 0, stdout: /resolved[^]*SO-1103.*delivered[^]*Approved with changes/ })
  t.match(await isaiah(home, ['report', '--demo']), { code: 0, stdout: /# Hand-over[^]*approved-with-changes[^]*demo-erp: watching/ })

  const limit = ['expect', 'limit', 'From_Shop', '--demo', '--connection', 'demo-erp', '--silence', '2h', '--hours']
  t.match((await isaiah(home, [...limit, 'fri-mon 8:00-18:00', '--json'])).json,
    [{ limits: [{ silenceSeconds: 7200, hours: { days: ['sun', 'mon', 'fri', 'sat'], from: '08:00' } }] }])
  t.match(await isaiah(home, [...limit, 'weekdays']), { code: 2, stderr: /Write hours as/ })
})
