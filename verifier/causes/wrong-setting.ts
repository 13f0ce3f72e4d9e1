import { z } from 'zod'
import type { Evidence } from '../../production/model/evidence.ts'
import { valueOf } from '../../production/model/identity.ts'
import { isUnfinished } from '../../production/model/records.ts'
import { quote } from '../../production/model/sensitive.ts'
import { effectiveSetting } from '../../production/model/settings.ts'
import { part } from '../finding.ts'
import { servicesAwaited } from '../intake.ts'
import { sessionOf } from '../session.ts'
import { check, not, same } from '../truth.ts'
import type { Cause, Check } from '../types.ts'

/** Not a setting of IRIS: it stands for MSH-11 of what a service takes in. */
const PROCESSING_ID = 'ProcessingId'
const LAYERS = { item: 'set on the item', 'system-default': 'from a system default', 'class-default': 'the default of its class' }

interface SettingSubject { item: string, setting: string }

const declaredValue = ({ intent }: Evidence, { item, setting }: SettingSubject): string | undefined =>
  intent.settings.find(one => one.item === item && one.setting === setting)?.value

export const wrongSetting: Cause<SettingSubject> = {
  id: 'wrong_setting',
  title: 'Wrong environment or effective setting',
  summary: 'A setting, or the message\'s processing id, differs from the value declared for this environment.',
  example: 'The setting or processing id is not the value declared for this environment.',
  stages: ['intake', 'routing', 'queue', 'sending', 'reply', 'done'],
  subject: z.strictObject({ item: part, setting: part }),
  needsMore: true,
  suspects (evidence) {
    const { inbound } = sessionOf(evidence)
    const declared = evidence.intent.settings.map(({ item, setting }) => ({ item, setting })).filter(({ item }) => onPath(evidence, item))
    return inbound && evidence.intent.processingId !== null ? [{ item: inbound.source, setting: PROCESSING_ID }, ...declared] : declared
  },
  check (subject, evidence) {
    const { item, setting } = subject
    if (setting === PROCESSING_ID) return [processingCheck(evidence, item)]
    const { requests, inbound } = sessionOf(evidence)
    const declared = declaredValue(evidence, subject)
    const effective = effectiveSetting(evidence.definitions, item, setting)
    const own = requests.filter(header => header.target === item || header.source === item)
    const changedAt = evidence.definitions.productions.find(({ items }) => items.some(({ name }) => name === item))?.changedAt
    const changedSince = inbound !== undefined && !own.some(isUnfinished) && own.every(header => (changedAt ?? '') > (header.processed ?? header.created))
    const differs = effective?.certain && !changedSince ? not(same(effective.value, declared)) : null
    const unknown = changedSince ? `The production was changed after the message passed. The value of ${setting} at that time` : `The system default settings and the unmasked ${setting} of ${item}`
    return [
      check(`${setting} of ${item} differs from its declared value.`, differs, ['intent', `item:${item}`], {
        fails: 'It has the declared value.', unknown: `${declared === undefined ? `A declared value for ${setting} of ${item}` : unknown} would settle it.`
      }),
      check(`${item} is on the message's path.`, onPath(evidence, item), own, { fails: `The message did not pass ${item}.` })
    ]
  },
  propose (subject, evidence) {
    const to = declaredValue(evidence, subject)
    return to === undefined ? { kind: 'review' } : { kind: 'change-setting', ...subject, to }
  },
  remedy: {
    kind: 'change-setting',
    check: (proposal, subject, evidence) => [check(
      'The change gives that setting its declared value.',
      proposal.kind === 'change-setting' && proposal.item === subject.item && proposal.setting === subject.setting && proposal.to === declaredValue(evidence, subject),
      ['intent'], { fails: 'It changes something else, or to another value.' }
    )]
  },
  advice (subject, evidence) {
    const { item, setting } = subject
    const effective = effectiveSetting(evidence.definitions, item, setting)
    if (setting === PROCESSING_ID || effective === undefined) {
      return {
        happened: `A message marked for another environment (MSH-11) came in through ${item}.`,
        next: 'Tell the sender, and the owner of every system that it reached, so that it can be withdrawn there.',
        resend: { safe: 'no', why: 'A message must never be carried from one environment into another.' }
      }
    }
    return {
      happened: `${setting} of ${item} is ${quote(effective.value)} (${LAYERS[effective.layer]}), and should be ${quote(declaredValue(evidence, subject) ?? '')}.`,
      next: 'Correct it where it is set. If messages went to the wrong system, tell its owner and have privacy reviewed.',
      resend: { safe: 'ask-destination', why: 'Once the setting is right, resend only what the right destination lacks.' }
    }
  }
}

const onPath = (evidence: Evidence, item: string): boolean =>
  sessionOf(evidence).requests.some(header => header.source === item || header.target === item) || servicesAwaited(evidence).includes(item)

function processingCheck (evidence: Evidence, item: string): Check {
  const { inbound, body, headersWhole } = sessionOf(evidence)
  const claim = `The message that ${item} took in is marked for another environment.`
  if (inbound?.source !== item) return check(claim, inbound || headersWhole ? false : null, [inbound], { fails: `It did not come in through ${item}.`, unknown: 'The first header of the session is needed.' })
  const marked = body && valueOf(body, 'MSH:11.1')
  return check(claim, body && !marked ? false : not(same(marked, evidence.intent.processingId)), [inbound, body, 'intent'], {
    fails: 'MSH-11 does not contradict the declared processing id.', unknown: 'A declared processing id, and MSH:11 unmasked, would settle it.'
  })
}
