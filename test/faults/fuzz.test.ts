import fc from 'fast-check'
import t from 'tap'
import { cluesIn } from '../../harness/runs/ticket.ts'
import { readAck, readError } from '../../production/model/errors.ts'
import { InputError } from '../../production/model/input-error.ts'
import { PARSERS } from './parsers.ts'

const RUNS = { seed: 11, numRuns: 300 }

/** A sample with a few stretches cut out, repeated or replaced. */
function damaged (samples, pieces) {
  const filler = fc.oneof(fc.constantFrom('', '\0', '\r\n', '\uFEFF', '\uD800', '__proto__', ...pieces), fc.string({ unit: 'binary', maxLength: 4 }))
  const edits = fc.array(fc.tuple(fc.nat(5000), fc.integer({ min: -20, max: 20 }), filler), { maxLength: 4 })
  return fc.tuple(fc.constantFrom(...samples), edits).map(([sample, each]) => each.reduce((text, [place, length, inserted]) => {
    const at = place % (text.length + 1)
    return text.slice(0, at) + inserted + text.slice(Math.max(0, at + length))
  }, sample))
}

for (const [name, { read, samples, pieces }] of Object.entries(PARSERS)) {
  t.test(`${name}, however damaged, is read or refused as bad input`, async t => {
    t.doesNotThrow(() => fc.assert(fc.property(damaged(samples, pieces), text => {
      try {
        read(text)
      } catch (error) {
        if (!(error instanceof InputError)) throw error
      }
    }), { ...RUNS, includeErrorInReport: true }))
  })
}

const { samples, pieces } = PARSERS['an error text']

t.test('nothing in a receiver\'s reply changes the code or the status that is read', async t => {
  t.doesNotThrow(() => fc.assert(fc.property(damaged(samples, pieces), reply => {
    const { codes, httpStatus, ack } = readError(`ERROR <Ens>ErrHTTPStatus: Received non-OK status 422 from remote HTTP server: '${reply}'`)
    return codes.join() === 'ErrHTTPStatus' && httpStatus === 422 && ack === null
  }), RUNS))
})

t.test('nothing in an acknowledgement\'s text changes its code or what it answers', async t => {
  t.doesNotThrow(() => fc.assert(fc.property(damaged(samples, pieces), words => {
    const { code, answers } = readAck(`MSH|^~\\&|LAB\rMSA|AE|M1|${words}`)
    return code === 'AE' && answers === 'M1'
  }), RUNS))
})

t.test('a ticket gives only ids that it holds', async t => {
  const ticket = PARSERS['a ticket']
  t.doesNotThrow(() => fc.assert(
    fc.property(damaged(ticket.samples, ticket.pieces), text => cluesIn(text).values.every(value => text.includes(value))), RUNS))
})
