import type { DatabaseSync } from 'node:sqlite'
import { field } from '../../model/hl7/message.ts'
import { identityOf } from '../../model/identity.ts'
import { HL7_CLASS } from '../../model/records.ts'
import type { Value } from './cells.ts'

/** `RawContent` stops here without a word; the SQL page's own grid stops far sooner, and may add dots. */
const RAW_CONTENT_CHARACTERS = 10_000
const GRID_CHARACTERS = 100
/** Stands for the size of a message that was cut when nothing says how long it is. */
export const UNKNOWN_SIZE = 1_000_000_000

const SEARCH_PROPERTIES = ['MSHControlID', 'PatientID', 'PatientAcct', 'OrderNumber']
const PATIENT_SEGMENT = /^(?:PID|MRG)/

/** Ends segments in CR whatever the file has made of them, and sets `FullSize` so that it exceeds the text only when that was cut. */
export function withHl7Text ([id = null, docType = null, fullSize = null, given]: Value[]): Value[] {
  const raw = String(given).replaceAll('_x000D_', '\r')
  // Where CR alone ends segments, a line feed is part of a field.
  const text = /\r[^\r\n]/.test(raw) ? raw : raw.replace(/\r*\n/g, '\r')
  const segments = text.split('\r').length
  const stopsAt = (limit: number): boolean => [raw.length, text.length, text.trimEnd().length + 1].includes(limit)
  const looksCut = stopsAt(RAW_CONTENT_CHARACTERS) || stopsAt(GRID_CHARACTERS) || (text.length <= GRID_CHARACTERS + 3 && /(?:\.\.\.|…)$/.test(text))
  // IRIS may count a segment's end as two characters, and a spreadsheet may drop the last one.
  const cut = fullSize === null ? looksCut || text === '' : Number(fullSize) > text.length + (looksCut ? 0 : segments + 1)
  if (cut) return [id, docType, fullSize ?? UNKNOWN_SIZE, text.replace(/(?:\.\.\.|…)$/, '')]
  const whole = text.endsWith('\r') ? text : `${text}\r`
  return [id, docType, whole.length, whole]
}

/** Indexes every message by its control id and its patient, account and order numbers, beside what the site's own search table held. */
export function fillSearchTable (db: DatabaseSync): void {
  const define = db.prepare(`INSERT INTO "Ens_Config.SearchTableProp"
    SELECT ?1, (SELECT coalesce(max(PropId), 0) + 1 FROM "Ens_Config.SearchTableProp"), ?2
    WHERE NOT EXISTS (SELECT 1 FROM "Ens_Config.SearchTableProp" WHERE Name = ?1 AND ClassExtent = ?2)`)
  const idOf = db.prepare('SELECT PropId FROM "Ens_Config.SearchTableProp" WHERE Name = ? AND ClassExtent = ?')
  const [controlId, patient, account, order] = SEARCH_PROPERTIES.map(name => {
    define.run(name, 'EnsLib.HL7.SearchTable')
    return Number(idOf.get(name, 'EnsLib.HL7.SearchTable')?.PropId)
  })
  const insert = db.prepare('INSERT INTO "EnsLib_HL7.SearchTable" (DocId, PropId, PropValue) VALUES (?, ?, ?)')
  const bodies = db.prepare('SELECT ID, RawContent, FullSize FROM "EnsLib_HL7.Message"')
  for (const row of bodies.iterate() as Iterable<{ ID: number, RawContent: string, FullSize: number }>) {
    const [text, cut] = [row.RawContent, row.FullSize > row.RawContent.length]
    // A message cut before its patient would pass for indexed, and a search would then say that the patient has none.
    if (cut && text.length < RAW_CONTENT_CHARACTERS / 2) continue
    const identity = identityOf({ kind: 'hl7', docType: '', text, cut, ref: '', className: HL7_CLASS, id: '' }, [])
    const entries = [
      { property: controlId, value: identity.id },
      { property: account, value: field(text, 'PID:18.1') },
      ...identity.keys.map(key => ({ property: PATIENT_SEGMENT.test(key.field) ? patient : order, value: key.value }))
    ]
    for (const { property = 0, value } of entries) if (value) insert.run(row.ID, property, value)
  }
}
