import type { Schema } from '../ledger/ledger.ts'

export const triageSchema: Schema = {
  name: 'triage',
  migrations: [`
    -- What the inbox filters by is in narrow rows of its own, so that a search never reads the records.
    CREATE TABLE incidents (
      position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, connection TEXT NOT NULL, signature TEXT NOT NULL, kind TEXT NOT NULL,
      item TEXT NOT NULL, cause TEXT, status TEXT NOT NULL, owner TEXT, count INTEGER NOT NULL, openedAt TEXT NOT NULL, closedAt TEXT,
      decisionSeconds REAL, reviewed INTEGER NOT NULL, modelRuns INTEGER NOT NULL, promptTokens INTEGER NOT NULL,
      completionTokens INTEGER NOT NULL, stage TEXT, dueMs INTEGER, words TEXT NOT NULL
    ) STRICT;
    CREATE INDEX incidents_signature ON incidents (signature);
    CREATE INDEX incidents_status ON incidents (status, owner, cause, count);
    CREATE INDEX incidents_cause ON incidents (cause, count);
    CREATE INDEX incidents_item ON incidents (connection, item, openedAt);
    CREATE INDEX incidents_due ON incidents (dueMs) WHERE dueMs IS NOT NULL;
    CREATE TABLE incident_records (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
    CREATE TABLE incident_messages (
      incidentId TEXT NOT NULL, originalId INTEGER NOT NULL, connection TEXT NOT NULL, topic TEXT NOT NULL, headerId INTEGER NOT NULL,
      sessionId INTEGER NOT NULL, key TEXT COLLATE NOCASE, failedAt TEXT NOT NULL, state TEXT NOT NULL, why TEXT NOT NULL,
      resends INTEGER NOT NULL, waitSeconds REAL NOT NULL, dueAt TEXT, planId TEXT, patch TEXT NOT NULL,
      PRIMARY KEY (incidentId, originalId)
    ) STRICT;
    CREATE INDEX incident_messages_original ON incident_messages (connection, originalId);
    CREATE INDEX incident_messages_session ON incident_messages (connection, sessionId);
    CREATE INDEX incident_messages_state ON incident_messages (incidentId, state, originalId);
    CREATE INDEX incident_messages_key ON incident_messages (key);
    CREATE INDEX incident_messages_time ON incident_messages (failedAt, connection);
    CREATE TABLE triage_marks (name TEXT PRIMARY KEY, mark TEXT NOT NULL) STRICT;

    CREATE TABLE watch_headers (
      connection TEXT NOT NULL, id INTEGER NOT NULL, item TEXT NOT NULL, since TEXT NOT NULL, checkedMs INTEGER NOT NULL,
      PRIMARY KEY (connection, id)
    ) STRICT, WITHOUT ROWID;
    CREATE INDEX watch_headers_turn ON watch_headers (connection, checkedMs);
    CREATE TABLE watch_sessions (
      connection TEXT NOT NULL, id INTEGER NOT NULL, dueAt TEXT NOT NULL, logged INTEGER NOT NULL, PRIMARY KEY (connection, id)
    ) STRICT, WITHOUT ROWID;
    CREATE INDEX watch_sessions_due ON watch_sessions (connection, dueAt);
    CREATE TABLE watch_failures (
      connection TEXT NOT NULL, id INTEGER NOT NULL, processed TEXT NOT NULL, PRIMARY KEY (connection, id)
    ) STRICT, WITHOUT ROWID;

    CREATE TABLE expectations (
      connection TEXT NOT NULL, name TEXT NOT NULL, expectation TEXT NOT NULL, addedBy TEXT NOT NULL, PRIMARY KEY (connection, name)
    ) STRICT;
    CREATE TABLE interfaces (connection TEXT NOT NULL, item TEXT NOT NULL, settings TEXT NOT NULL, PRIMARY KEY (connection, item)) STRICT;
    CREATE TABLE notices (
      id INTEGER PRIMARY KEY, incidentId TEXT NOT NULL, occasion TEXT NOT NULL, dueMs INTEGER NOT NULL, failures INTEGER NOT NULL DEFAULT 0,
      reached TEXT NOT NULL DEFAULT '[]', UNIQUE (incidentId, occasion)
    ) STRICT;
  `]
}
