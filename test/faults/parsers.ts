// The parsers we wrote, each with well-formed samples to damage and pieces to repeat.
import { productionClass, ruleClass } from '../../fixtures/sandbox/classes.ts'
import { createMask } from '../../harness/access/mask.ts'
import { parseAgent } from '../../harness/chat/agent-file.ts'
import { unsupportedFigures } from '../../harness/chat/figures.ts'
import { codesIn } from '../../harness/knowledge/error-codes.ts'
import { sectionsOf, splitFrontMatter } from '../../harness/knowledge/markdown.ts'
import { parseProof } from '../../harness/runs/proof.ts'
import { cluesIn } from '../../harness/runs/ticket.ts'
import { outlineClasses } from '../../production/model/definitions/class-outline.ts'
import { parseDefinitions } from '../../production/model/definitions/parse.ts'
import { escapeXml } from '../../production/model/definitions/xml.ts'
import { readAck, readError } from '../../production/model/errors.ts'
import { splitMessages } from '../../production/model/hl7/message.ts'
import { inspectDefinitions, inspectMessage } from '../../production/model/inspect.ts'
import { parseReplyActions } from '../../production/model/reply-actions.ts'
import { parseManifest } from '../../production/read/exports/manifest.ts'
import { parseTime } from '../../production/read/exports/times.ts'

const mask = createMask({ key: Buffer.alloc(32) })

const ACK = 'MSH|^~\\&|LAB|H|IRIS|H|20261120||ACK|9|P|2.5\rMSA|AE|M1|Unknown patient\rERR||PID^1^3|204|E'
const ERRORS = [
  'ERROR <Ens>ErrFailureTimeout: FailureTimeout of 15 seconds exceeded; status was ERROR #6059: Unable to open socket',
  'ERROR <Ens>ErrHTTPStatus: Received non-OK status 503 Retry-After: Fri, 20 Nov 2026 08:00:00 GMT {"a":1}',
  'ERROR <Ens>ErrException: <UNDEFINED>zOn+1^Site.Op.1 *x',
  "ERROR <Ens>ErrGeneral: 'Rule' failed in 'Site.Transform' : ERROR <Ens>ErrMapSeg: x",
  "ERROR <Ens>ErrTCPTerminatedReadTimeoutExpired: Data received ='MSH|'",
  `Suspending 1@EnsLib.HL7.Message / 4 because 2@EnsLib.HL7.Message / 5 matched ':?E=S' giving S : ${ACK.replaceAll('\r', ' ')}`
]
const EXPRESSION = '..Lookup("Wards",source.{PV1:3.1},"a""b")_source.GetValueAt("PID:3")_request.Lines.(k).Sku'
const assign = value => `<assign property="target.{PV1:3}" value="${escapeXml(value)}" action="set"/>`
const transform = value => `<transform sourceClass="A.B" targetClass="A.B"><if condition="1"><true>${assign(value)}</true></if></transform>`
const PROCESS = '<process request="A.B"><sequence><call name="c" target="To_Lab" async="0"><request type="A.B">' +
  `${assign(EXPRESSION)}</request></call><transform class="A.T"/><code><![CDATA[ if x { quit } ]]></code></sequence></process>`
const inClass = (name, xml) => `/// Comment\nClass Site.One Extends (A.B, C.D)\n{\nProperty P As %String;\nXData ${name} [ X = "y" ]\n{\n${xml}\n}\n}\n`
const CLASSES = [
  inClass('DTL', transform(EXPRESSION)), inClass('BPL', PROCESS), transform(EXPRESSION), PROCESS,
  productionClass('Site.Production', [{ name: 'In', className: 'EnsLib.HL7.Service.TCPService', host: { TargetConfigNames: 'A,B' } }]),
  ruleClass('Site.Rule', [{ name: 'All', clauses: [{ when: 'HL7.{PV1:2}="I"', send: [{ target: 'A' }] }] }])
]
const MARKDOWN = '---\nname: one\ndescription: A test.\ntools: [a]\n---\n# Title\n\n1. Step 12.5\n\n```\n# no\n```\nOther\n---\n'

function inspected (text) {
  const definitions = parseDefinitions(text, 'Site.One.cls')
  return inspectDefinitions(definitions, definitions)
}

const CLASS_PIECES = ['Class A\n', 'XData DTL {', '<a>', '<!--', '<![CDATA[', '> ', '}', 'Method A(\n', '///\n']
const ERROR_PIECES = ['<Ens>ErrGeneral: ', '#6059: ', '1@', "'", "'=", "='", 'MSH|^~ ', ' MSA|', '<A', 'Retry-After: Fri, ']

export const PARSERS = {
  'an error text': { read: readError, samples: ERRORS, pieces: ERROR_PIECES },
  'an acknowledgement': { read: readAck, samples: [ACK, ACK.replaceAll('\r', ' ')], pieces: ERROR_PIECES },
  'error codes': { read: codesIn, samples: ERRORS, pieces: ERROR_PIECES },
  'reply actions': { read: parseReplyActions, samples: [':?R=RF, E*a b=S,E#6059=R,X=W'], pieces: ['E*', '=', ',', '= '] },
  'a ticket': { read: cluesIn, samples: ['ADT^A01 for ward 7 at 09:30: where is ORD-4472, session 12?'], pieces: ['1.', 'a.', 'port 1.', 'MSH.1', 'a-'] },
  'a class file': { read: inspected, samples: CLASSES, pieces: CLASS_PIECES },
  'a class outline': { read: outlineClasses, samples: CLASSES, pieces: CLASS_PIECES },
  'a value in a transformation': {
    read: text => parseDefinitions(transform(text), 'A.xml'), samples: [EXPRESSION], pieces: ['"', '.Lookup(', 'source.{', 'source.a', '(']
  },
  'an HL7 file': {
    read: text => splitMessages(text, 'a.hl7').map(message => inspectMessage(message, 'a.hl7')), samples: [ACK], pieces: ['|', '\rZZZ|', '\\', '~']
  },
  'a time in an export': { read: parseTime, samples: ['2026-11-20 08:00:00.12', '20/11/2026 8:00 PM', '46346,5'], pieces: ['1/', '1:'] },
  'an agent file': { read: text => parseAgent(text, 'one.md'), samples: [MARKDOWN], pieces: ['---\n', '[', '--- '] },
  Markdown: { read: text => sectionsOf(splitFrontMatter(text, 'one.md').body), samples: [MARKDOWN], pieces: ['# ', '`', '---\n', '['] },
  'figures in a reply': { read: text => unsupportedFigures(text, []), samples: ['1. There were 1,200.5 of them'], pieces: ['1,111', '1.'] },
  'a proof': { read: text => parseProof(text, 'a.json'), samples: ['{"format":"isaiah-proof","version":1}'], pieces: ['[', '{"a":'] },
  'a capture\'s manifest': { read: text => parseManifest(text, 'a.json'), samples: ['{"isaiahCapture":1}'], pieces: ['['] },
  'text to be masked': {
    read: text => mask({ text, sentence: text }),
    samples: [...ERRORS, ACK, 'https://user:secret@host password="x" receipt:A:1 “B”'],
    pieces: ['“', 'PID|', 'receipt:a:', 'password="', '\\', '://', '<token>', 'a-', 'a.', '.']
  }
}
