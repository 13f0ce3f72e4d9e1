import { z } from 'zod'
import type { JsonSchema } from '../../agent/model.ts'
import type { Tool } from '../../agent/tool.ts'
import type { Entry } from '../chat.ts'

export interface ChatTool extends Tool {
  /** As an agent's file names it: `read_facts`, or `source/tool`. */
  id: string
  parameters: JsonSchema
  /** Its results are somebody else's text, in which nothing marks the patient data. */
  foreign?: boolean
  /** Its arguments go back to the model, so their masked words stay masked. */
  verbatim?: boolean
  /** What there is to choose from, a line each. */
  options?: string[]
}

/** What a tool adds to its entry in the conversation. */
export interface Details extends Pick<Extract<Entry, { kind: 'tool' }>, 'sent' | 'made'> {
  /** The result as a remote model may see it. */
  outward?: string
  /** The arguments that the agent's file gave. */
  fixed?: Record<string, unknown>
}

/** One of our own tools. `shown` narrows what the model is offered, where `run` has better words for a wrong choice than a schema has. */
export function ourTool<Input extends z.ZodType> (tool: Tool<Input> & Pick<ChatTool, 'options' | 'verbatim'> & { shown?: z.ZodType }): ChatTool {
  const description = [tool.description, ...tool.options ?? []].join('\n')
  return { ...tool as Tool, id: tool.name, description, parameters: z.toJSONSchema(tool.shown ?? tool.input, { io: 'input' }) }
}

/** A tool that is defined in JSON Schema. A schema that zod cannot read is left for the tool itself to enforce. */
export function inputOf (parameters: JsonSchema): z.ZodType {
  try {
    return z.fromJSONSchema(parameters)
  } catch {
    return z.looseObject({})
  }
}

export const argumentsOf = (tool: ChatTool): string[] => Object.keys(tool.parameters.properties ?? {})

/** The tool with some of its arguments given. The model is asked for the rest, and cannot change these. */
export function narrowed (tool: ChatTool, fixed: Record<string, unknown>): ChatTool {
  const { properties = {}, required = [] } = tool.parameters as { properties?: Record<string, { enum?: unknown[] }>, required?: string[] }
  const sole = required.flatMap(name => properties[name]?.enum?.length === 1 ? [[name, properties[name].enum[0]]] : [])
  const given = { ...Object.fromEntries(sole), ...fixed }
  const isOpen = (name: string): boolean => !Object.hasOwn(given, name)
  return {
    ...tool,
    repeatable: true,
    options: ['agent', 'name'].every(isOpen) ? tool.options : undefined,
    parameters: {
      ...tool.parameters,
      properties: Object.fromEntries(Object.entries(properties).filter(([name]) => isOpen(name))),
      required: required.filter(isOpen)
    },
    input: z.preprocess(input => ({ ...input as object, ...given }), tool.input),
    async run (input, signal) {
      const { content, details } = await tool.run(input, signal)
      return { content, details: { ...details as Details, fixed: given } }
    }
  }
}
