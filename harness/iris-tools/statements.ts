/** The statements that the tools send besides the reader's. Values travel only as parameters. */
import type { Parameter, Statement } from '../../production/read/database.ts'

export const ROWS_MAX = 5000

const fixed = (sql: string, ...parameters: Parameter[]): Statement => ({ sql, parameters })

export const QUEUES = fixed('SELECT * FROM Ens.Queue_Enumerate()')

export const LOOKUP_TABLES = fixed(
  'SELECT \'~\' || %EXACT(TableName) AS LookupName, COUNT(*) AS Entries FROM Ens_Util.LookupTable GROUP BY %EXACT(TableName)')

/** Today's rules are classes. `Ens_Rule.RuleSet` holds only those of the legacy engine. */
export const RULE_CLASSES = fixed(
  `SELECT TOP ${ROWS_MAX} %EXACT(Name) AS ClassName FROM %Dictionary.CompiledClass WHERE Super LIKE ?`, '%Ens.Rule.Definition%')

export const selectParents = (className: string): Statement =>
  fixed('SELECT Super FROM %Dictionary.CompiledClass WHERE Name = ?', className)

/** Only the classes that define the method themselves. One more row than the limit shows whether rows are left. */
export const selectImplementations = (method: string, prefix: string): Statement => fixed(
  `SELECT TOP ${ROWS_MAX + 1} %EXACT(parent) AS ClassName, FormalSpec, ReturnType FROM %Dictionary.MethodDefinition ` +
  'WHERE Name = ? AND parent LIKE ? ORDER BY parent', method, `${prefix}%`)

export const selectColumns = (schema: string, table: string): Statement => fixed(
  'SELECT COLUMN_NAME, DATA_TYPE, IS_NULLABLE FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? ' +
  'ORDER BY ORDINAL_POSITION', schema, table)

export const selectTableClass = (schema: string, table: string): Statement => fixed(
  'SELECT %EXACT(Name) AS ClassName FROM %Dictionary.CompiledClass WHERE SqlSchemaName = ? AND SqlTableName = ?', schema, table)

/** The caller has found this very name in the server's own dictionary. */
export const selectRowCount = (schema: string, table: string): Statement => fixed(`SELECT COUNT(*) AS RowTotal FROM ${schema}.${table}`)
