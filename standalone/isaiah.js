#!/usr/bin/env node
import module from 'node:module'

if (parseInt(process.versions.node) >= 24) {
  module.enableCompileCache()
  await import('../dist/standalone/main.js')
} else {
  const [{ spawn }, { suitableNode }] = await Promise.all([import('node:child_process'), import('./toolchain.js')])
  const child = spawn(suitableNode(), process.argv.slice(1), { stdio: 'inherit' })
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => child.kill(signal))
  child.on('exit', code => process.exit(code ?? 1))
}
