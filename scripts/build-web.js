// Bundles the console into dist/web. Each file is put in place by a rename, so a running service never serves half of one.
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { build } from 'esbuild'
import { root } from '../standalone/toolchain.js'

const folder = join(root, 'dist', 'web')
const { outputFiles } = await build({
  absWorkingDir: root,
  entryPoints: { console: 'web/main.tsx' },
  outdir: folder,
  bundle: true,
  minify: true,
  format: 'esm',
  target: ['chrome123', 'firefox128', 'safari17.5'],
  loader: { '.woff2': 'file' },
  assetNames: '[name]',
  write: false
})
const copies = readdirSync(join(root, 'web', 'public')).map(name => ({ path: name, contents: readFileSync(join(root, 'web', 'public', name)) }))

mkdirSync(folder, { recursive: true })
for (const { path, contents } of [...outputFiles, ...copies]) {
  const partial = join(folder, `.${basename(path)}.${process.pid}`)
  writeFileSync(partial, contents)
  renameSync(partial, join(folder, basename(path)))
}
