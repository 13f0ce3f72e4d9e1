import { timeOf } from '../clock.ts'
import { isLeased } from '../ledger/leases.ts'
import type { Ledger, Schema } from '../ledger/ledger.ts'
import { Refusal } from '../refusal.ts'
import { shown, type Chat, type ChatView, type Entry, type StoredEntry } from './chat.ts'

export const chatsSchema: Schema = {
  name: 'chats',
  migrations: [`
    CREATE TABLE chats (
      id TEXT PRIMARY KEY, owner TEXT NOT NULL, updatedAt TEXT NOT NULL, chat TEXT NOT NULL,
      state TEXT NOT NULL DEFAULT '{}', stopRequested INTEGER NOT NULL DEFAULT 0
    ) STRICT;
    CREATE INDEX chats_owner ON chats (owner, updatedAt);
    CREATE TABLE chat_entries (position INTEGER PRIMARY KEY, chatId TEXT NOT NULL, entry TEXT NOT NULL) STRICT;
    CREATE INDEX chat_entries_chat ON chat_entries (chatId);
  `]
}

export const chatLease = (chatId: string): string => `chat:${chatId}`

export const isRunning = (ledger: Ledger, chatId: string): boolean => isLeased(ledger, chatLease(chatId))

export function saveChat (ledger: Ledger, chat: Chat): void {
  chat.updatedAt = timeOf(ledger.clock)
  ledger.run(
    'INSERT INTO chats (id, owner, updatedAt, chat) VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET updatedAt = excluded.updatedAt, chat = excluded.chat',
    chat.chatId, chat.owner, chat.updatedAt, JSON.stringify(chat))
}

/** Somebody else's chat is as good as absent, whatever the caller's role. */
export function loadChat (ledger: Ledger, chatId: string, owner: string): Chat {
  const row = ledger.get<{ chat: string }>('SELECT chat FROM chats WHERE id = ? AND owner = ?', chatId, owner)
  if (!row) throw new Refusal('not_found', 'You have no chat with that id.')
  return JSON.parse(row.chat)
}

/** The one used last comes first. */
export function listChats (ledger: Ledger, owner: string, limit: number): Chat[] {
  return ledger.all<{ chat: string }>('SELECT chat FROM chats WHERE owner = ? ORDER BY updatedAt DESC, rowid DESC LIMIT ?', owner, limit)
    .map(row => JSON.parse(row.chat))
}

export function addEntry (ledger: Ledger, chatId: string, entry: StoredEntry): void {
  ledger.run('INSERT INTO chat_entries (chatId, entry) VALUES (?, ?)', chatId, JSON.stringify(entry))
}

export function loadEntries (ledger: Ledger, chatId: string): StoredEntry[] {
  return ledger.all<{ entry: string }>('SELECT entry FROM chat_entries WHERE chatId = ? ORDER BY position', chatId).map(row => JSON.parse(row.entry))
}

export function viewOf (ledger: Ledger, chat: Chat): ChatView {
  const running = isRunning(ledger, chat.chatId)
  const stored = loadEntries(ledger, chat.chatId)
  // A turn whose process died has no end, and must not look as if one were coming.
  const entries = stored.flatMap((entry, index): Entry[] => {
    const next = stored[index + 1]
    const abandoned = entry.kind !== 'ended' && (next ? next.kind === 'user' && next.depth === 0 : !running)
    const message = 'The process that ran this turn stopped. Ask again.'
    return [shown(entry), ...abandoned ? [{ kind: 'notice', code: 'abandoned', message, agent: entry.agent, depth: 0 } as const] : []]
  })
  return { ...chat, running, entries }
}

/** What the site's tools keep for one conversation. */
export function loadState (ledger: Ledger, chatId: string): object {
  return JSON.parse(ledger.get<{ state: string }>('SELECT state FROM chats WHERE id = ?', chatId)?.state ?? '{}')
}

export function saveState (ledger: Ledger, chatId: string, state: object): void {
  ledger.run('UPDATE chats SET state = ? WHERE id = ?', JSON.stringify(state), chatId)
}

/** Stopping is a row, so any process can stop any turn. */
export function setStopRequested (ledger: Ledger, chatId: string, requested: boolean): void {
  ledger.run('UPDATE chats SET stopRequested = ? WHERE id = ?', Number(requested), chatId)
}

export function isStopRequested (ledger: Ledger, chatId: string): boolean {
  return ledger.get('SELECT 1 FROM chats WHERE id = ? AND stopRequested', chatId) !== undefined
}

/** Chats hold patient data, so their pages are overwritten and not merely freed. */
export function deleteChats (ledger: Ledger, chatIds: string[]): void {
  if (chatIds.length === 0) return
  const before = ledger.get<{ secure_delete: number }>('PRAGMA secure_delete')?.secure_delete
  ledger.db.exec('PRAGMA secure_delete = ON')
  try {
    ledger.transaction(() => {
      for (const chatId of chatIds) {
        ledger.run('DELETE FROM chat_entries WHERE chatId = ?', chatId)
        ledger.run('DELETE FROM chats WHERE id = ?', chatId)
      }
    })
    ledger.db.exec('PRAGMA wal_checkpoint(TRUNCATE)')
  } finally {
    if (before !== 1) ledger.db.exec('PRAGMA secure_delete = FAST')
  }
}

export function chatsUnusedSince (ledger: Ledger, time: string): string[] {
  return ledger.all<{ id: string }>('SELECT id FROM chats WHERE updatedAt < ?', time).map(row => row.id).filter(id => !isRunning(ledger, id))
}
