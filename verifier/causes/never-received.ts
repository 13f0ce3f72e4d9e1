import { noSubject } from '../finding.ts'
import { isSwitchedOff } from '../host.ts'
import { absenceCheck, concernsSought, intakeTroubles, servicesAwaited } from '../intake.ts'
import { check, listed } from '../truth.ts'
import type { Cause } from '../types.ts'

export const neverReceived: Cause = {
  id: 'never_received',
  title: 'Never reached the engine',
  summary: 'The message never reached the production at all.',
  example: 'No inbound record has this id, in a period that is fully kept, and no service logged an error.',
  stages: ['intake'],
  subject: noSubject,
  suspects: () => [{}],
  check (_, evidence) {
    const absent = absenceCheck(evidence)
    if (absent.outcome === 'fails') return [absent]
    const troubles = intakeTroubles(evidence)
    const own = troubles.find(row => concernsSought(evidence, row))
    const quiet = own ? false : (troubles.length === 0 && evidence.nearby.logs.gap === undefined) || null
    const services = servicesAwaited(evidence)
    const off = services.filter(item => isSwitchedOff(evidence, item))
    return [
      absent,
      check('No service logged an error that could be about it.', quiet, [own ?? troubles[0]], {
        fails: `${own?.item} logged an error about it.`,
        unknown: troubles[0]
          ? `${troubles[0].item} logged an error at ${troubles[0].time}. The sender's log of that moment would show whether it was this message.`
          : 'The services\' event log for the whole window is needed.'
      }),
      check('Our services were listening.', off.length === 0 ? true : off.length === services.length ? false : null, off.map(item => `item:${item}`), {
        fails: `${listed(off)} is switched off.`, unknown: `Whether it was meant to come in through ${listed(off)}, which is switched off, would settle it.`
      })
    ]
  },
  advice: () => ({
    happened: 'The production has no record of this message in the window searched, and no service logged an error.',
    next: 'Ask the sender for its transmission log and our ACK. If it can show one, search again at that time.',
    resend: { safe: 'no', why: 'There is nothing here to resend. Only the sender can send it.' }
  })
}
