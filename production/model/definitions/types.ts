import type { Ref } from '../records.ts'

/** What every definition read from a class shares. */
export interface Defined {
  ref: Ref
  name: string
  /** The server's timestamp for the document. Opaque: only ever compare it for equality. */
  revision?: string
  /** When the class last changed, in UTC, where the source can tell. */
  changedAt?: string
}

export interface Setting { target: string, name: string, value: string }

export interface Item {
  ref: Ref
  name: string
  className: string
  enabled: boolean
  poolSize: number
  category: string
  schedule: string
  settings: Setting[]
}

export interface ProductionDefinition extends Defined { settings: Setting[], items: Item[] }

export type Action =
  | { kind: 'send', targets: string[], transforms: string[] }
  | { kind: 'return', value: string }
  | { kind: 'assign', property: string, value: string }
  | { kind: 'trace' | 'debug', value: string }
  | { kind: 'delete' }
  | { kind: 'delegate', ruleName: string }

/** A `when`, or an `otherwise` when `condition` is null. */
export interface Clause { condition: string | null, steps: Step[] }

export interface Rule {
  kind: 'rule'
  name: string
  disabled: boolean
  constraints: Array<{ name: string, value: string }>
  clauses: Array<Clause | Foreach>
}

export interface Foreach { kind: 'foreach', path: string, clauses: Clause[] }

export type Step = Action | Rule | Foreach

export interface RuleSet { name: string, effectiveBegin: string, effectiveEnd: string, steps: Step[] }

export interface RuleDefinition extends Defined { context: string, production: string, variables: string[], sets: RuleSet[] }

export interface LookupTable {
  ref: Ref
  name: string
  /** Pairs, because a key is any text at all, `__proto__` included. */
  entries: Array<[key: string, value: string]>
}

export interface SchemaField { name: string, type: string, required: boolean, repeats: boolean }

/** A site's own HL7 schema category. Fields and components are listed by position, from 1. */
export interface SchemaDefinition {
  ref: Ref
  name: string
  base: string
  messageTypes: Record<string, string>
  structures: Record<string, string>
  segments: Record<string, SchemaField[]>
  dataTypes: Record<string, SchemaField[]>
}

/** A system default. The first three may be `*`. */
export interface DefaultSetting { production: string, item: string, className: string, setting: string, value: string }

/** One `assign` of a DTL or BPL. Its value is ObjectScript: it is read for what it names and never run. */
export interface Assignment {
  property: string
  value: string
  /** The source paths or properties that the value names. */
  reads: string[]
  /** The value is exactly one source path, so the output should equal the input. */
  copies: boolean
  /** It stands inside an `if`, `switch` or loop, and may not have run. */
  conditional: boolean
  /** `keyPath` is set when the key is exactly one source path. */
  lookups: Array<{ table: string, keyPath: string | null, fallback: string }>
}

export interface TransformDefinition extends Defined {
  sourceClass: string
  targetClass: string
  sourceDocType: string
  targetDocType: string
  create: 'new' | 'copy' | 'existing'
  assignments: Assignment[]
  subtransforms: string[]
  /** The lookup tables that it names anywhere, conditions included. One that is computed, or hidden in a call, starts with `@`. */
  tables?: string[]
  /** It holds `code` or `sql` blocks, whose effects cannot be known. */
  opaque: boolean
}

export interface ProcessDefinition extends Defined {
  /** A target that is computed at run time starts with `@`. */
  calls: Array<{ name: string, target: string, async: boolean }>
  transforms: string[]
  rules: string[]
  assignments: Assignment[]
  /** As for a transformation. */
  tables?: string[]
  opaque: boolean
}

export interface Definitions {
  productions: ProductionDefinition[]
  rules: RuleDefinition[]
  lookups: LookupTable[]
  schemas: SchemaDefinition[]
  /** Null when the system defaults could not be read, so a setting that the item lacks has no certain value. */
  defaults: DefaultSetting[] | null
  transforms: TransformDefinition[]
  processes: ProcessDefinition[]
}

export const noDefinitions = (): Definitions =>
  ({ productions: [], rules: [], lookups: [], schemas: [], defaults: null, transforms: [], processes: [] })
