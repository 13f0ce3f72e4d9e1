// What the default tool list costs an assistant, counted by the tokenizer of a model that Ollama serves.
import { parseArgs } from 'node:util'
import { Ollama } from 'ollama'
import { INSTRUCTIONS } from '../../harness/edges/mcp/server.ts'
import { listingOf, toolsNamed } from '../../harness/edges/mcp/tools.ts'

const TOKENS_MAX = 2500

const { values: { model } } = parseArgs({ options: { model: { type: 'string', default: 'isaiah-small' }, small: { type: 'boolean' } } })
const tools = toolsNamed().map(listingOf)
const prompt = JSON.stringify(tools) + INSTRUCTIONS
const answer = await new Ollama({ host: process.env.OLLAMA_HOST }).generate({ model, prompt, raw: true, options: { num_predict: 1 } })
console.log(`${tools.length} default tools with the server's instructions, ${prompt.length} characters: ` +
  `${answer.prompt_eval_count} tokens by ${model} (target: under ${TOKENS_MAX})`)
console.log(`Every tool, for comparison: ${JSON.stringify(toolsNamed('all').map(listingOf)).length} characters`)
