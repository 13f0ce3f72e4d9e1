// The cap is on processor time, which other programs do not lengthen. It lies far above a linear scan and far below a quadratic one.
import t from 'tap'
import { InputError } from '../../production/model/input-error.ts'
import { PARSERS } from './parsers.ts'

const CHARACTERS = 60_000
const PROCESSOR_MS_MAX = 750

function processorMs (work) {
  const before = process.threadCpuUsage()
  try {
    work()
  } catch (error) {
    if (!(error instanceof InputError)) throw error
  }
  const { user, system } = process.threadCpuUsage(before)
  return (user + system) / 1000
}

for (const [name, { read, samples, pieces }] of Object.entries(PARSERS)) {
  t.test(`${name} that repeats one piece does not stall`, async t => {
    const stalling = [' ', '\n', '1', 'a', ...pieces].filter(piece => {
      const run = piece.repeat(CHARACTERS / piece.length)
      const texts = [`${run}!`, ...samples.flatMap(sample => [0.4, 1].map(share => sample.length * share)
        .map(at => `${sample.slice(0, at)}${run}!${sample.slice(at)}`))]
      return texts.some(text => processorMs(() => read(text)) > PROCESSOR_MS_MAX)
    })
    t.same(stalling, [])
  })
}
