import { z } from 'zod'

export const knowledgeSettings = z.strictObject({
  /** Left out, the first embedding model that Ollama has, once Ollama is in use. False searches by words alone. */
  embeddingModel: z.union([z.string().min(1), z.literal(false)]).optional(),
  /** Where `explain --live` finds the registered pages: another release's documentation, or the site's own copy. */
  documentationUrl: z.url({ protocol: /^https?$/ }).default('https://docs.intersystems.com/irislatest/csp/docbook/DocBook.UI.Page.cls')
})
