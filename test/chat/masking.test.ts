import t from 'tap'
import { site } from './site.ts'

const files = {
  'a.md': { tools: ['ward/look_up'], specialists: true, example: 'Tell me about bananas.' },
  'tools/ward.ts': `export const look_up = {
    description: 'Look up.', parameters: { properties: { who: { type: 'string' } } },
    run: ({ who }) => who === 'Quillfeather' ? { kin: 'Zebedee', mrn: 4471123, beds: 3 } : 'Nobody is called ' + who
  }`
}
const A = { agent: 'a' }
const PRIVATE = /Quillfeather|Zebedee|4471123/
const lastToken = request => request.messages.at(-1).content.match(/‹[a-z]+›/)[0]

t.test('a remote model and its sub-agents see no patient data, and the person and the site\'s tools see no tokens', async t => {
  const { say, model, shown } = await site(t, files, [
    request => ['look_up', { who: lastToken(request) }],
    request => ['create_specialist', { role: 'a clerk', task: `Who is ${lastToken(request)}?` }],
    request => `Kin: ${lastToken(request)}`,
    request => `Greetings. It is ${lastToken(request)}.`,
    'Nothing more.'
  ], { model: { remote: true } })
  const { calls, reply, notices } = await say('Who else was affected? Ask about Quillfeather', A)
  t.match(shown(0), /Who else was affected\? Ask about ‹/)
  t.match(notices, [{ code: 'masked', message: /Ask about •••.*model.local/ }])
  t.match(calls, [{ value: { who: 'Quillfeather' }, text: /Zebedee/ }, { text: 'Kin: Zebedee' }])
  t.equal(reply.text, 'Greetings. It is Zebedee.')
  await say('And then?')
  t.match(shown(), /beds\\":3.*Greetings/, 'it reads its own words as it wrote them')
  t.notMatch(JSON.stringify(model.requests), PRIVATE)
})

t.test('what a local model saw is masked once it is no longer declared local', async t => {
  const { say, model, shown } = await site(t, files, [['look_up', { who: 'Quillfeather' }], 'It is Zebedee.', 'Yes.'])
  t.strictSame((await say('About Quillfeather', A)).notices, [])
  t.match(shown(), PRIVATE)
  model.remote = true
  await say('Sure?')
  t.notMatch(shown(), PRIVATE)
})

t.test('an example prompt is the file\'s own text, and only as a whole', async t => {
  const { say, shown } = await site(t, files, ['Yellow.'], { model: { remote: true } })
  await say('Tell me about bananas.', A)
  await say('Tell me about bananas. And Zebedee.')
  t.equal(shown().match(/bananas/g).length, 1)
})

t.test('no model sees a pasted key or password, and neither is saved', async t => {
  const { say, shown } = await site(t, files, ['No.'])
  const { chat } = await say('Approve it with ABCDE-FGHJK-MNPQR-23456 and password=hunter2', A)
  t.notMatch(shown() + JSON.stringify(chat), /ABCDE|hunter2/)
})
