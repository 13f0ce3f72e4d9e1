import { z } from 'zod'
import type { Evidence } from '../../production/model/evidence.ts'
import { quote } from '../../production/model/sensitive.ts'
import { findItem } from '../../production/model/settings.ts'
import { describeAnswer } from '../../verifier/answer.ts'
import { hopsTo } from '../../verifier/hops.ts'
import { redactSecrets } from '../access/mask.ts'
import { defineTool, type Tool, type ToolResult } from '../agent/tool.ts'
import { lookUpCode } from '../knowledge/error-codes.ts'
import { searchKnowledge } from '../knowledge/search.ts'
import type { Service } from '../service.ts'
import { precedentsOf } from './decide.ts'
import { replyOf } from './sighting.ts'
import { casesAt, counted, type Case } from './store.ts'

const ROWS_MAX = 8

const lines = (rows: string[], none: string): ToolResult => ({ content: rows.length > 0 ? redactSecrets(rows.slice(-ROWS_MAX).join('\n')) : none })

/** What the triage agent may read. None takes an item or a session, so none can leave the incident. */
export function triageTools (service: Service, incident: Case, evidence: Evidence) {
  const { ledger } = service
  const { item } = incident
  const plain = (name: string, description: string, run: () => ToolResult): Tool =>
    defineTool({ name, description, input: z.strictObject({}), run })
  return {
    attempts: plain('attempt_history', 'Every try at sending this message, and how it ended.', () => lines(
      hopsTo(evidence, item).flatMap(({ header, tries }) =>
        tries.map(answer => `Message ${header.id} to ${item} ended with ${describeAnswer(answer)}: ${quote(replyOf(answer.error), 300)}`)),
      'No try is on record.')),
    log: plain('event_log', 'What the message\'s session logged.', () =>
      lines(evidence.session.logs.rows.map(row => `${row.time} ${row.type} ${row.item}: ${quote(row.text, 300)}`), 'It logged nothing.')),
    settings: plain('settings', 'The settings of the item that failed, with secrets redacted.', () => ({
      content: redactSecrets(findItem(evidence.definitions, item)?.settings ?? [])
        .map(({ name, value }) => `${name}=${quote(value)}`).join('\n') || 'None.'
    })),
    similar: plain('similar_failures', 'Other recent failures at the same item.', () => lines(
      casesAt(ledger, incident, ROWS_MAX).map(other => `${other.openedAt} ${other.title}: ${counted(other.count, 'message')}, ${other.status}`), 'None.')),
    past: plain('past_incidents', 'What people decided when this happened before.', () => lines(
      precedentsOf(ledger, incident).map(({ incidentId, outcome, note }) => `${incidentId} was ${outcome}: ${quote(note, 300)}`),
      'No person has reviewed an incident like this.')),
    code: defineTool({
      name: 'look_up_code',
      description: 'What one exact error code or HTTP status means.',
      input: z.strictObject({ code: z.string().max(80) }),
      run ({ code }) {
        const known = lookUpCode(code)
        return { content: known ? `${known.code}: ${known.meaning} ${known.next}` : 'That code is not known.' }
      }
    }),
    runbooks: defineTool({
      name: 'search_runbooks',
      description: 'Search the runbooks.',
      input: z.strictObject({ query: z.string().max(300) }),
      async run ({ query }, signal) {
        const { hits } = await searchKnowledge(service, query, { limit: 2, kinds: ['runbook'], signal })
        return lines(hits.map(hit => `${hit.title}: ${hit.excerpt.slice(0, 400)}`), 'No runbook fits.')
      }
    })
  }
}
