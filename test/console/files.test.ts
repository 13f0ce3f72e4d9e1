import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { readEvents } from '../../harness/ledger/events.ts'
import { capture } from '../../production/read/exports/capture.ts'
import { connect } from '../../production/read/iris.ts'
import { serverSettings } from '../../production/read/settings.ts'
import { adt, ruleTo, site } from '../sandbox/site.ts'
import { needsBrowser } from '../support/browser.ts'
import { temporaryHome } from '../support/home.ts'
import { scriptedModel } from '../support/scripted-model.ts'
import { noIntent } from '../../production/model/evidence.ts'
import { consoleOn } from './rig.ts'

const HOSTILE = '<img src=x onerror=window.ran=1><script>window.ran=1</script>[x](javascript:window.ran=1)'
const file = (name, text) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(text) })
const withName = (controlId, name) => adt(controlId).replace(/^(PID(?:\|[^|]*){4}\|)[^|]*/m, `$1${name}`)

t.test('a folder of exports is brought, investigated and removed', needsBrowser, async t => {
  const { sandbox, lab, send } = await site(t)
  await send('GOOD1')
  lab.behave({ kind: 'refuse', code: 'AE', text: 'Patient is not registered' })
  const session = await send('BAD1')
  const source = connect(serverSettings.parse(sandbox.server('SITE')))
  const folder = join(temporaryHome(), 'exports')
  await capture(source, folder, { sessionIds: [session], intent: noIntent() })
  await source.close()

  const { page, home, press, follow, region, sees, accessible } = await consoleOn(t, {})
  await follow('bring a folder of exports')
  await accessible('the drop page')
  await region('A folder of exports').locator('input[webkitdirectory]').setInputFiles(folder)
  await sees('Site.Production', region('What was read'))
  await accessible('the exports')
  await press(`Investigate session ${session}`)
  await sees('Receiver refused the content', region('Answer'))
  t.match(await region('Answer').innerText(), /Verified/)

  await follow('Bring your files')
  await press('Remove')
  await sees('No files are kept')
  t.same(['uploads', 'exports'].flatMap(name => existsSync(join(home, name)) ? readdirSync(join(home, name)) : []), [])
  await region('A folder of exports').locator('input[multiple]').setInputFiles([file('notes.txt', 'Nothing of use')])
  t.notMatch(await page.getByRole('alert').innerText(), home, 'the error does not name the service\'s folders')
})

t.test('a rule and messages are dropped, routed and explained; a name is masked until revealed', needsBrowser, async t => {
  const { page, service, press, follow, visit, region, sees, accessible, closeDrawer } =
    await consoleOn(t, {})
  const files = { 'a.txt': ruleTo('Lab', undefined, 'HL7.{PID:5.1}="QUIXOTE"'), 'b.txt': withName('M1', 'QUIXOTE^ALONSO') + adt('M2') }
  await visit('files')
  const dataTransfer = await page.evaluateHandle(files => {
    const transfer = new globalThis.DataTransfer()
    for (const [name, text] of Object.entries(files)) transfer.items.add(new File([text], name))
    return transfer
  }, files)
  await region('A rule and some messages').locator('.drop').dispatchEvent('drop', { dataTransfer })
  await sees('Where 2 messages would go')
  await page.getByLabel('Schema category').fill('2.5')
  await press('Route again')
  await page.locator('.answer.info').waitFor()
  t.match(await region('Outcome').innerText(), /1\s+Lab\s+1\s+No target/)
  await accessible('the routes')

  await follow(/^1\./)
  const drawer = page.getByRole('dialog')
  await sees('PatientName', drawer)
  const views = () => readEvents(service.ledger, {}).filter(({ type }) => type === 'data.viewed').length
  t.same([(await page.content()).includes('ALONSO'), views()], [false, 0])
  await drawer.getByRole('button', { name: /^Reveal/ }).click()
  await sees('QUIXOTE^ALONSO', drawer)
  t.equal(views(), 1, 'revealing is audited')
  await closeDrawer()
  await follow('Inbox')
  await page.getByText('Where 2 messages would go').waitFor({ state: 'detached' })
  await page.goBack()
  await sees('Where 2 messages would go')
  t.ok(await page.getByRole('button', { name: /^Reveal/ }).first().isVisible(), 'leaving the page masks it again')
})

t.test('a hostile message, reply, ticket and model stay text, even with the content security policy off', needsBrowser, async t => {
  const { sandbox, namespace, lab } = await site(t)
  lab.behave({ kind: 'refuse', code: 'AE', text: HOSTILE })
  const session = namespace.submit('In', withName('EVIL1', HOSTILE))
  await sandbox.settle()
  const config = { connections: { site: { server: sandbox.server('SITE'), portalUrl: 'https://portal.example/csp/healthshare/site/' } } }
  const model = scriptedModel([HOSTILE, ['submit_finding', { cause: 'content_refused' }]])
  const { page, faults, press, follow, region, sees, investigate } = await consoleOn(t, { config, model }, { bypassCSP: true })
  async function staysText (within) {
    await sees('onerror=window.ran=1', within)
    t.same([await page.evaluate('window.ran'), await page.locator('main :is(img, script, [href^=javascript])').count(), faults], [undefined, 0, []])
  }
  await investigate(`session ${session} ${HOSTILE}`)
  await region('Answer').waitFor()
  await press(/^Reveal/)
  await staysText(region('Answer'))
  await follow('Audit')
  await staysText(region('Run'))
  await staysText(page.getByRole('group', { name: 'What the model said' }))
  await follow('Lesson')
  await staysText(page.getByRole('region', { name: /^Lesson/ }))
  await follow('Trace')
  t.equal(await page.getByRole('link', { name: 'Visual Trace' }).getAttribute('href'),
    `https://portal.example/csp/healthshare/site/EnsPortal.VisualTrace.zen?SESSIONID=${session}`)
  await follow(/from In to Router/)
  await staysText(page.getByRole('dialog').locator('.body-fields'))
})
