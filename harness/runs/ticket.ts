/** What a ticket's words say about which message is meant. They never say where it should have gone. */
export interface Clues { sessionId: number | null, values: string[] }

const VALUES_MAX = 20

/** Words with digits in them that name no message. */
const NOT_IDS = new RegExp([
  /\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?|\d{1,2}[/.]\d{1,2}[/.]\d{2,4}/,
  /\d{1,2}:\d\d(?::\d\d)?(?: ?[ap]m)?|\d{1,2}(?:\.\d\d)? ?[ap]m|\d+(?:st|nd|rd|th)/,
  /\d+ ?(?:s|h|sec|min|second|minute|hour|day|week|time|message)s?/,
  /(?:http|status|error|port|ward|room|bed|ext|extension|ticket|version)(?: code)?:? #?[\w.-]*\d[\w-]*/,
  /hl7(?: ?v?2(?:\.\d)*)?|(?:ADT|ORM|ORU|OML|SIU|MDM|DFT|RDE|VXU|BAR)[_^ -]?[A-Z]\d\d|A[0-6]\d/,
  /(?:MSH|EVN|PID|PV1|PV2|ORC|OBR|OBX|NK1|IN1|DG1|AL1)(?:[-:.]\d+)*/
].map(pattern => `(?<![\\w-])(?:${pattern.source})(?![\\w-])`).join('|'), 'gi')

/** One word is taken as it stands. Of several, those that hold a digit and are not a time, a count or a name from HL7. */
export function cluesIn (ticket: string): Clues {
  const text = ticket.trim()
  if (!/\s/.test(text)) return { sessionId: null, values: text === '' ? [] : [text] }
  const session = /\bsession(?: id)?:? #?(\d{1,15})(?![\w-])/i.exec(text)
  if (session) return { sessionId: Number(session[1]), values: [] }
  const words = text.replace(NOT_IDS, ' ').match(/[\p{L}\p{N}](?:[\p{L}\p{N}_./-]*[\p{L}\p{N}])?/gu) ?? []
  return { sessionId: null, values: [...new Set(words.filter(word => word.length >= 3 && /\d/.test(word)))].slice(0, VALUES_MAX) }
}
