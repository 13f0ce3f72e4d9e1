import t from 'tap'
import { generateCase, planOf } from '../../fixtures/generator/generate.ts'
import { VARIANTS } from '../../fixtures/generator/variants.ts'
import { CAUSES } from '../../verifier/causes.ts'
import { CAUSE_IDS } from '../../verifier/types.ts'

const seeds = count => Array.from({ length: count }, (_, seed) => seed)

t.test('any 31 seeds in a row hold every cause once', async t => {
  t.strictSame(seeds(31).map(seed => planOf(seed + 517).cause).sort(), [...CAUSE_IDS].sort())
})

t.test('every cause has at least three decidable variants, each with a name of its own', async t => {
  for (const [cause, variants] of Object.entries(VARIANTS)) {
    t.ok(variants.filter(variant => !variant.undecidable).length >= 3, cause)
    t.equal(new Set(variants.map(variant => variant.name)).size, variants.length, cause)
  }
})

t.test('every variant builds, has the effect at its destination that it claims, and states a well-formed truth', async t => {
  const seedOf = new Map(seeds(6000).reverse().map(seed => [planOf(seed).variant, seed]))
  t.equal(seedOf.size, Object.values(VARIANTS).flat().length, 'each is drawn')
  const twists = new Set()
  for (const seed of seedOf.values()) {
    await using generated = await generateCase(seed)
    const { cause, variant, truth: { injected, also } } = generated
    const wellFormed = [...injected, ...also].every(fault => CAUSES[fault.cause].subject.safeParse(fault.subject).success)
    t.ok(injected[0].cause === cause && wellFormed, `${seed} ${cause}: ${variant}`)
    for (const twist of generated.twists) twists.add(twist)
  }
  t.strictSame([...twists].sort(), ['edited-since', 'little-evidence', 'look-alike', 'planted', 'two-causes'])
})

t.test('a seed always gives the same records, and another seed gives others', async t => {
  const recordsOf = async seed => {
    await using generated = await generateCase(seed)
    const { truth, question, sandbox, connection } = generated
    const { rows } = sandbox.namespace(connection.server.namespace)
    return { truth, question, headers: rows('SELECT * FROM "Ens.MessageHeader"'), logs: rows('SELECT * FROM "Ens_Util.Log"') }
  }
  for (const seed of [2, 19, 21]) {
    const first = await recordsOf(seed)
    t.strictSame(await recordsOf(seed), first)
    t.strictNotSame((await recordsOf(seed + 31)).headers, first.headers)
  }
})
