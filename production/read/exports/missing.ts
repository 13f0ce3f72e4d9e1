import type { Definitions } from '../../model/definitions/types.ts'
import { HL7_CLASS } from '../../model/records.ts'
import { HEADERS, HL7_MESSAGES, LOG, RULE_LOG, type Shape } from './shapes.ts'

/** `sql` is an SQL comment where the thing is exported some other way. */
export interface MissingTable { table: string, sql: string }

const LAST_DAY = 'DATEADD(\'hour\', -24, GETUTCDATE())'

/** What the folder lacks, and how to export it. `present` names tables and body classes; `classes` are those that headers name. */
export function missingTables (folder: { present: string[], classes: string[], definitions: Definitions | null }): MissingTable[] {
  const { present, classes, definitions } = folder
  const lacks = (name: string): boolean => !present.includes(name)
  const bodies = (table: string, className: string, columns: string): MissingTable => ({
    table,
    sql: `SELECT ${columns} FROM ${table} WHERE %ID IN (SELECT MessageBodyId FROM ${HEADERS.table} ` +
      `WHERE MessageBodyClassName = '${className}' AND TimeCreated >= ${LAST_DAY})`
  })
  const ruleNames = (definitions?.productions ?? []).flatMap(production => production.items).flatMap(item => item.settings)
    .filter(setting => setting.name === 'BusinessRuleName' && setting.value !== '').map(setting => setting.value)
  const exportClass = (table: string): MissingTable => ({ table, sql: '-- Export the class: System Explorer, Classes, Export.' })
  return [
    ...[HEADERS, LOG, RULE_LOG].filter(shape => lacks(shape.table))
      .map(shape => ({ table: shape.table, sql: `SELECT ${selected(shape)} FROM ${shape.table} WHERE ${shape.time} >= ${LAST_DAY}` })),
    classes.includes(HL7_CLASS) && lacks(HL7_MESSAGES.table) && bodies(HL7_MESSAGES.table, HL7_CLASS, selected(HL7_MESSAGES)),
    // A person pastes this into the SQL page, so a name from a file gets in only when it is a class name and nothing more.
    ...classes.filter(name => name !== HL7_CLASS && lacks(name) && /^[%\p{L}][\p{L}\d._]*$/u.test(name))
      .map(name => bodies(name.replace(/\.(?=.*\.)/g, '_'), name, '*')),
    lacks('hosts') && { table: 'Host status', sql: 'SELECT * FROM Ens_Util.Statistics_EnumerateHostStatus()' },
    definitions?.defaults === null && {
      table: 'Ens_Config.DefaultSettings',
      sql: 'SELECT ProductionName, ItemName, HostClassName, SettingName, SettingValue FROM Ens_Config.DefaultSettings'
    },
    definitions?.lookups.length === 0 && /\b(?:Lookup|Exists)\s*\(|"lookups":\[\{/.test(JSON.stringify(definitions)) &&
      { table: 'Ens_Util.LookupTable', sql: 'SELECT TableName, KeyName, DataValue FROM Ens_Util.LookupTable' },
    definitions?.productions.length === 0 && exportClass('The production class'),
    ...[...new Set(ruleNames)].filter(name => !definitions?.rules.some(rule => rule.name === name)).map(exportClass)
  ].filter(entry => entry !== false)
}

const selected = ({ columns }: Shape): string =>
  Object.entries(columns).map(([name, kind]) => kind === 'status' ? `%ODBCOUT(${name}) AS ${name}` : name).join(', ')
