import { z } from 'zod'
import type { ProbeSettings } from '../settings.ts'
import { ABSENT, type Probe, together, unknown, zonedTime } from './status.ts'
import { webLookUp } from './web-look-up.ts'

const identifier = z.object({ system: z.string().optional(), value: z.string().optional() })

const searchSet = z.object({
  resourceType: z.literal('Bundle'),
  type: z.literal('searchset'),
  total: z.number().optional(),
  link: z.array(z.object({ relation: z.string() })).default([]),
  entry: z.array(z.object({
    resource: z.object({
      resourceType: z.string(),
      identifier: z.union([z.array(identifier), identifier]).default([]),
      masterIdentifier: identifier.optional(),
      status: z.string().default(''),
      meta: z.object({ lastUpdated: z.string().optional() }).optional()
    })
  })).default([])
})

/** In a FHIR search these characters separate values, so an id that holds one would become several. */
const escaped = (value: string): string => value.replace(/[\\,|$]/g, '\\$&')

/** Searches by identifier. A server may ignore a parameter that it does not know, so each result is checked for the id. */
export function fhirProbe (settings: Extract<ProbeSettings, { kind: 'fhir' }>): Probe {
  const { get, close } = webLookUp(settings, { accept: 'application/fhir+json', prefer: 'handling=strict' })
  const { url, resource: type, system } = settings
  return {
    close,
    async ask (id, signal) {
      const token = system === undefined ? escaped(id) : `${escaped(system)}|${escaped(id)}`
      const page = await get(`${url.replace(/\/+$/, '')}/${type}?identifier=${encodeURIComponent(token)}`, signal)
      const bundle = searchSet.safeParse(page.json).data
      if (page.status !== 200 || !bundle) return unknown(`It answered ${page.status}, and not with the result of a FHIR search.`)
      const more = bundle.link.some(link => link.relation === 'next')
      if (bundle.entry.length === 0 && !bundle.total && !more) return ABSENT
      const matches = bundle.entry.map(entry => entry.resource).filter(resource => resource.resourceType === type &&
        [resource.identifier, resource.masterIdentifier].flat().some(each => each?.value === id && (system ?? each.system) === each.system))
      if (matches.length === 0) return unknown('The search gave results, none of which has the identifier.')
      const answer = together(matches.map(({ status, meta }) =>
        ({ status: status === 'entered-in-error' ? 'rejected' : 'held', copies: null, time: zonedTime(meta?.lastUpdated), text: status })))
      return more ? { ...answer, copies: null } : answer
    }
  }
}
