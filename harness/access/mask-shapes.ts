import { isObject, type JsonObject } from '../../production/model/plain.ts'

export const mapValues = (object: JsonObject, change: (value: unknown, key: string) => unknown): JsonObject =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]))

const DEFINITION_PARTS = ['settings', 'sets', 'assignments', 'structures']

/** A production, item, rule, transformation, process or schema. A reference alone is not enough: a view may carry one beside data. */
export const isDefinition = (value: JsonObject): boolean =>
  typeof value.ref === 'string' && /^(?:class|item|schema):/.test(value.ref) && DEFINITION_PARTS.some(part => isObject(value[part]) ||
    Array.isArray(value[part]))
