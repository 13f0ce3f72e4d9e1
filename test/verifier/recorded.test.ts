import { existsSync, readFileSync } from 'node:fs'
import fc from 'fast-check'
import t from 'tap'
import { readError } from '../../production/model/errors.ts'
import { deliveryOf } from '../../verifier/delivery.ts'
import { hopsOf } from '../../verifier/hops.ts'
import { admission, at, httpLog, replyLog, Story } from './story.ts'

const RECORDS = new URL('../../../shared/corpus/records/', import.meta.url)
const skip = !existsSync(RECORDS) && 'the recorded dumps are not beside the checkout'

for (const [file, id, action, tries] of [['ack-default_AR.txt', 'default-AR-124218', 'RF', 7], ['ack-failrej_AR.txt', 'failrej-AR-124218', 'F', 1]] as const) {
  t.test(`rows from a real server: ${file}`, { skip }, async t => {
    const rows = [...readFileSync(new URL(file, RECORDS), 'utf8').matchAll(/^[\d:.]+ (ERROR|INFO) \[.*?\] (.*)$/gm)]
    const tell = (sentId: string): Story => rows.reduce(
      (story, [, type, text = ''], second) => story.log('Lab', text, { type: type === 'INFO' ? 'info' : 'error', time: at(second) }),
      new Story().body('1', admission(sentId)).request('In', 'Lab', { status: 'error' }))
    const story = tell(id)
    t.match(hopsOf(story.evidence), [{ tries: { length: tries }, answer: { error: { action, ack: { code: 'AR', answers: id, text: 'Rejected' } } } }])
    t.strictSame(story.holding(), ['content_refused'])
    t.equal(deliveryOf(story.evidence).level, 'refused')
    t.strictSame(tell('another').holding(), ['ack_mismatch'])
  })
}

t.test('nothing that a receiver writes changes the codes read', async t => {
  const pieces = ['ERROR #6059: ', 'ERROR <Ens>ErrException: <FILEFULL>', '\r\n+\r\n', '\'', ' : ', 'MSH|^~\\&|', ' MSA|AA|MSG1', '1@EnsLib.HL7.Message / 2']
  const foreign = fc.array(fc.oneof(fc.constantFrom(...pieces), fc.string())).map(parts => parts.join(''))
  t.doesNotThrow(() => fc.assert(fc.property(foreign, text => {
    const [http, hl7] = [readError(httpLog(422, text)), readError(replyLog('AE', 'S', 'MSG1', text))]
    return http.codes.join() === 'ErrHTTPStatus' && http.httpStatus === 422 && http.ack === null &&
      hl7.codes.join() === 'ErrGeneral' && hl7.ack?.code === 'AE' && hl7.action === 'S'
  }), { seed: 20261120, numRuns: 2000 }))
  t.equal(readError(httpLog(503).replace(' : ', ' Retry-After: 30 : ')).retryAfter, '30')
})
