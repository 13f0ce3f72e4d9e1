import type { Expectation } from '../../production/model/evidence.ts'
import type { Ledger } from '../ledger/ledger.ts'

/** The expectations that people added, beside those in the configuration. */
export function keptExpectations (ledger: Ledger, connection: string): Array<{ expectation: Expectation, addedBy: string }> {
  return ledger.all<{ expectation: string, addedBy: string }>('SELECT * FROM expectations WHERE connection = ? ORDER BY name', connection)
    .map(({ expectation, addedBy }) => ({ expectation: JSON.parse(expectation), addedBy }))
}

export function keepExpectation (ledger: Ledger, connection: string, expectation: Expectation, addedBy: string): void {
  ledger.run('INSERT INTO expectations VALUES (?, ?, ?, ?)', connection, expectation.name, JSON.stringify(expectation), addedBy)
}

export function dropExpectation (ledger: Ledger, connection: string, name: string): boolean {
  return ledger.run('DELETE FROM expectations WHERE connection = ? AND name = ?', connection, name).changes > 0
}
