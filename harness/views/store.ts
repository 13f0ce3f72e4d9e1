import type { Ledger, Schema } from '../ledger/ledger.ts'
import { OPEN_STATUSES } from '../triage/incident.ts'

export const viewsSchema: Schema = {
  name: 'views',
  migrations: [`
    CREATE INDEX runs_session ON runs (run ->> '$.connection', run ->> '$.scope.sessionId');
    CREATE TABLE uploads (uploadId TEXT PRIMARY KEY, upload TEXT NOT NULL) STRICT;
  `]
}

const RUNS_MAX = 50

/** The newest runs about one session, oldest first. */
export function runsOfSession (ledger: Ledger, connection: string, sessionId: number): string[] {
  return ledger.all<{ id: string }>(
    "SELECT id FROM runs WHERE run ->> '$.connection' = ? AND run ->> '$.scope.sessionId' = ? ORDER BY position DESC LIMIT ?",
    connection, sessionId, RUNS_MAX
  ).map(row => row.id).reverse()
}

export const incidentsOfSession = (ledger: Ledger, connection: string, sessionId: number): string[] => ledger.all<{ incidentId: string }>(
  'SELECT DISTINCT incidentId FROM incident_messages WHERE connection = ? AND sessionId = ? LIMIT ?', connection, sessionId, RUNS_MAX
).map(row => row.incidentId)

export const openIncidentsByItem = (ledger: Ledger, connection: string): Map<string, number> =>
  new Map(ledger.all<{ item: string, count: number }>(
    'SELECT item, count(*) AS count FROM incidents WHERE connection = ? AND status IN (SELECT value FROM json_each(?)) GROUP BY item',
    connection, JSON.stringify(OPEN_STATUSES)
  ).map(({ item, count }) => [item, count]))

/** Files that someone brought through the console. The last three are set once they have been read as a folder of exports. */
export interface Upload {
  uploadId: string
  kind: 'exports' | 'routing'
  by: string
  at: string
  files: number
  bytes: number
  receivedFiles: number
  receivedBytes: number
  connection: string | null
  production: string | null
  cacheFile: string | null
}

export function saveUpload (ledger: Ledger, upload: Upload): void {
  ledger.run('INSERT INTO uploads VALUES (?, ?) ON CONFLICT DO UPDATE SET upload = excluded.upload', upload.uploadId, JSON.stringify(upload))
}

export const listUploads = (ledger: Ledger): Upload[] =>
  ledger.all<{ upload: string }>('SELECT upload FROM uploads ORDER BY rowid DESC').map(row => JSON.parse(row.upload))

export const findUpload = (ledger: Ledger, uploadId: string): Upload | null =>
  JSON.parse(ledger.get<{ upload: string }>('SELECT upload FROM uploads WHERE uploadId = ?', uploadId)?.upload ?? 'null')

export function deleteUpload (ledger: Ledger, { uploadId, connection }: Upload): void {
  ledger.transaction(() => {
    ledger.run('DELETE FROM uploads WHERE uploadId = ?', uploadId)
    ledger.run('DELETE FROM folders WHERE name = ?', connection)
  })
}
