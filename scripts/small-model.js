// Sets up the small model that tests and published figures use, from Hugging Face, in the Ollama at OLLAMA_HOST.
// Starts that Ollama, and installs it with micromamba, when it has to. With `-- COMMAND...`, runs the command with
// the model ready and then stops what it started.
import { spawn, spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { createReadStream, createWriteStream, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { Ollama } from 'ollama'
import { Agent, request } from 'undici'
import { provision, toolsDirectory } from '../standalone/toolchain.js'

const TOKENIZER = ['config.json', 'tokenizer.json', 'tokenizer_config.json', 'special_tokens_map.json', 'model.safetensors']

// The import alone can only complete text. This template lets the same weights make native tool calls.
const TOOLS_TEMPLATE = `{{- if or .System .Tools }}<|im_start|>system
{{ .System }}
{{- if .Tools }}
You have these tools:
<tools>{{ range .Tools }}{{ .Function }}
{{ end }}</tools>
To use one, answer only with <tool_call>[{"name": "tool name", "arguments": {"argument": "value"}}]</tool_call>
{{- end }}<|im_end|>
{{ end }}
{{- range .Messages }}
{{- if eq .Role "user" }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ else if eq .Role "tool" }}<|im_start|>user
<tool_response>{{ .Content }}</tool_response><|im_end|>
{{ else if eq .Role "assistant" }}<|im_start|>assistant
{{ if .ToolCalls }}<tool_call>[{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}]</tool_call>{{ else }}{{ .Content }}{{ end }}<|im_end|>
{{ end }}
{{- end }}<|im_start|>assistant
`

const MODELS = [
  { model: 'isaiah-small', repository: 'HuggingFaceTB/SmolLM2-1.7B-Instruct', files: TOKENIZER, quantize: 'q8_0' },
  { model: 'isaiah-small-tools', from: 'isaiah-small', template: TOOLS_TEMPLATE, parameters: { num_ctx: 4096, stop: ['<|im_end|>'] } },
  {
    model: 'isaiah-embed',
    repository: 'sentence-transformers/all-MiniLM-L6-v2',
    files: [...TOKENIZER, 'modules.json', '1_Pooling/config.json']
  }
]

const address = process.env.OLLAMA_HOST ?? '127.0.0.1:11434'
const host = address.includes('://') ? address : `http://${address}`
const ollama = new Ollama({ host })
const patient = new Agent({ headersTimeout: 0, bodyTimeout: 0 })
const answers = () => ollama.list().then(() => true, () => false)

async function startOllama (detached) {
  const installed = spawnSync('ollama', ['--version']).status === 0
  const program = installed ? 'ollama' : provision('ollama', 'ollama=*=cpu*')
  if (!program) throw new Error('Install Ollama (https://ollama.com/download), then run this again.')
  const server = spawn(program, ['serve'], { stdio: 'ignore', detached })
  server.unref()
  for (let tries = 0; !await answers(); tries++) {
    if (tries > 120) throw new Error(`Ollama did not start at ${host}.`)
    await sleep(500)
  }
  return server
}

async function download (repository, file, path) {
  if (existsSync(path)) return
  const response = await fetch(`https://huggingface.co/${repository}/resolve/main/${file}`)
  if (!response.ok) throw new Error(`Hugging Face answered ${response.status} for ${file} of ${repository}.`)
  mkdirSync(dirname(path), { recursive: true })
  await pipeline(response.body, createWriteStream(`${path}.part`))
  renameSync(`${path}.part`, path)
}

async function post (path, body) {
  const response = await request(`${host}${path}`, { method: 'POST', body, dispatcher: patient })
  const text = await response.body.text()
  if (response.statusCode >= 400) throw new Error(`Ollama refused ${path}: ${text}`)
}

async function upload (path) {
  const hash = createHash('sha256')
  await pipeline(createReadStream(path), hash)
  const digest = `sha256:${hash.digest('hex')}`
  await post(`/api/blobs/${digest}`, createReadStream(path))
  return digest
}

async function create ({ repository, files = [], ...settings }) {
  const folder = join(toolsDirectory(), 'weights', settings.model)
  const digests = {}
  for (const file of files) {
    await download(repository, file, join(folder, file))
    digests[file] = await upload(join(folder, file))
  }
  await post('/api/create', JSON.stringify({ ...settings, ...(repository && { files: digests }), stream: false }))
  rmSync(folder, { recursive: true, force: true })
}

const [program, ...words] = process.argv.slice(2).filter((word, index) => index > 0 || word !== '--')
const server = await answers() ? null : await startOllama(!program)
try {
  const present = (await ollama.list()).models.map(({ name }) => name)
  for (const model of MODELS.filter(({ model }) => !present.includes(`${model}:latest`))) {
    console.error(`Setting up ${model.model} from ${model.repository ?? model.from}...`)
    await create(model)
  }
  console.error(`isaiah-small is ready at ${host}.${server && !program ? ` Ollama is left running as process ${server.pid}.` : ''}`)
  if (program) {
    const [code] = await once(spawn(program, words, { stdio: 'inherit', env: { ...process.env, ISAIAH_MODEL: 'isaiah-small' } }), 'exit')
    process.exitCode = code ?? 1
  }
} finally {
  if (program) server?.kill()
  await patient.close()
}
