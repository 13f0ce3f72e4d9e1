// The linter on all code, the type checker on the source, and the import rules.
import { spawnSync } from 'node:child_process'

const CHECKS = [
  ['node_modules/eslint/bin/eslint.js', '.'],
  ['node_modules/typescript/bin/tsc', '--noEmit'],
  ['node_modules/typescript/bin/tsc', '--noEmit', '--project', 'web'],
  ['node_modules/dependency-cruiser/bin/dependency-cruise.mjs', 'production', 'verifier', 'harness', 'standalone', 'web', 'fixtures', 'docker']
]

for (const words of CHECKS) {
  if (spawnSync(process.execPath, words, { stdio: 'inherit' }).status !== 0) process.exitCode = 1
}
