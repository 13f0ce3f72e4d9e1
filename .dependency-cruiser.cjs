const ours = '^(production|verifier|harness|standalone|web|fixtures|docker|scripts|test)/'

/** Forbids `from` every import of ours except the listed folders. */
const only = (name, from, allowed, extra = {}) =>
  ({ name, severity: 'error', from: { path: from }, to: { path: ours, pathNot: allowed, ...extra } })
const values = { dependencyTypesNot: ['type-only'] }

module.exports = {
  forbidden: [
    only('model-is-pure', '^production/model/', '^production/model/'),
    only('reading-never-writes', '^production/read/', '^production/(model|read)/'),
    only('production-stands-alone', '^production/', '^production/'),
    only('verifier-knows-only-the-model', '^verifier/', '^(verifier|production/model)/'),
    only('harness-below-its-edges', '^harness/', '^(harness|verifier|production)/'),
    only('command-assembles', '^standalone/', '^(standalone|harness|verifier|production|fixtures)/'),
    only('web-takes-only-types', '^web/', '^web/', values),
    only('web-types-come-from-the-harness', '^web/', '^(web|harness)/'),
    only('fixtures-take-only-harness-types', '^fixtures/', '^(fixtures|production)/', values),
    only('fixtures-never-see-the-verifier', '^fixtures/', '^(fixtures|production|harness)/'),
    only('checks-use-the-http-api', '^docker/', '^docker/'),
    {
      name: 'only-plans-write',
      severity: 'error',
      from: { path: '^(harness|standalone)/', pathNot: '^harness/(plans/|iris-tools/development)' },
      to: { path: '^production/write/', ...values }
    },
    {
      name: 'fixtures-only-for-demo-and-eval',
      severity: 'error',
      from: { path: '^standalone/', pathNot: '^standalone/(demo|eval)/' },
      to: { path: '^fixtures/' }
    },
    {
      name: 'pure-code-does-no-io',
      severity: 'error',
      from: { path: '^(verifier|production/model)/' },
      to: { path: '^(node:)?(fs|net|http|https|child_process|sqlite)(/|$)|node_modules/(undici|ollama)/' }
    },
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only', 'dynamic-import'] } } }
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] }
  }
}
