import type { VNode } from 'preact'
import type { RecordView } from '../../harness/views/record.ts'
import { Drawer } from '../parts/drawer.tsx'
import { Facts, More } from '../parts/layout.tsx'
import { Loaded, Note } from '../parts/states.tsx'
import { Badge, clipped, Code, Json, Prose, Time, words } from '../parts/text.tsx'
import { refTitle } from '../parts/verdicts.tsx'
import { useQuery } from '../shell/query.ts'
import type { Place } from './trace.tsx'

export function RecordDrawer ({ place, name }: { place: Place, name: string }): VNode {
  const view = useQuery('views.record', { place, ref: name })
  return (
    <Drawer title={refTitle(name)} parameter='record' masked>
      <Loaded query={view}>
        {({ record, header, body, segments, logs }) => (
          <>
            {header && <HeaderFacts header={header} />}
            {logs.length > 0 && <Logs logs={logs} />}
            {body && <Body body={body} segments={segments} />}
            {header && !body && header.bodyId !== '' && <Note tone='warn'>Its body is not among the records. It may have been purged.</Note>}
            {!header && !body && <Facts facts={simpleParts(record)} />}
            <More title='The raw record' open={!header && !body && Object.values(record).some(Array.isArray)}><Json label='The raw record' value={record} /></More>
          </>
        )}
      </Loaded>
    </Drawer>
  )
}

function simpleParts (record: object): Array<[string, VNode]> {
  return Object.entries(record).filter(([name, value]) => name !== 'ref' && typeof value !== 'object' && value !== '')
    .map(([name, value]) => [words(name.replace(/[A-Z]/g, letter => ` ${letter.toLowerCase()}`)), <Prose key={name}>{String(value)}</Prose>])
}

function HeaderFacts ({ header }: { header: NonNullable<RecordView['header']> }): VNode {
  const { type, source, target, status, created, processed, errorText, description } = header
  return (
    <>
      <Facts facts={[
        [words(type), `${source} → ${target}`],
        ['Status', status === 'completed' ? <>Completed <span class='muted'>· a hand-off inside the engine, not proof of delivery</span></> : words(status)],
        ['Created', <Time key='created' at={created} as='exact' />],
        ['Processed', processed && <Time key='processed' at={processed} as='exact' />],
        ['Description', description && <Prose key='description'>{description}</Prose>]
      ]}
      />
      {errorText && <Note tone='bad'><span class='lines'><Prose>{errorText}</Prose></span></Note>}
    </>
  )
}

function Logs ({ logs }: Pick<RecordView, 'logs'>): VNode {
  return (
    <More title={`Logged while it was in hand (${logs.length})`} open={logs.length <= 5}>
      <ol class='timeline'>
        {logs.map(({ ref, time, type, text }) => (
          <li key={ref}>
            <Time at={time} as='clock' />
            <div><Badge tone={type === 'error' ? 'bad' : type === 'warning' ? 'warn' : 'plain'}>{words(type)}</Badge> <Prose>{text}</Prose></div>
          </li>
        ))}
      </ol>
    </More>
  )
}

/** A field may hold a whole document, and a message thousands of segments. The raw text has all of it. */
const VALUE_CHARACTERS_MAX = 2000
const SEGMENTS_MAX = 300

export function Body ({ body, segments }: { body: NonNullable<RecordView['body']>, segments: RecordView['segments'] }): VNode {
  return (
    <div class='stack'>
      <h3>{body.kind === 'hl7' ? `HL7 ${body.docType}` : body.className || 'Body'}</h3>
      {body.cut && <Note tone='warn'>Only the start of this body was read.</Note>}
      {body.kind === 'text' && <Code label='The body'>{body.text}</Code>}
      {body.kind === 'fields' && <Fields fields={Object.entries(body.fields).map(([name, value]) => ({ name, value }))} />}
      {segments.slice(0, SEGMENTS_MAX).map(({ name, path, fields }, index) => (
        <More key={index} open={index < 12} title={<><span class='ink'>{name || 'Not a segment'}</span> {path !== name && <code>{path}</code>}</>}>
          <Fields fields={fields} />
        </More>
      ))}
      {segments.length > SEGMENTS_MAX && <p class='muted'>The other {segments.length - SEGMENTS_MAX} segments are in the text.</p>}
      {body.kind === 'hl7' && <More title='As text'><Code label='The message'>{body.text.replaceAll('\r', '\n')}</Code></More>}
    </div>
  )
}

function Fields ({ fields }: { fields: Array<{ field?: string, name: string, value: string }> }): VNode {
  return (
    <dl class='body-fields'>
      {fields.map(({ field, name, value }, index) => (
        <div key={index}>
          <dt>{field && <code>{field}</code>} {name}</dt>
          <dd class='mono lines'><Prose>{clipped(value, VALUE_CHARACTERS_MAX)}</Prose></dd>
        </div>
      ))}
    </dl>
  )
}
