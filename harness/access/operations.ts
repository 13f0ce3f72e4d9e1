import { z } from 'zod'
import { defineOperation, shaped, type Caller } from '../operation.ts'
import { Refusal } from '../refusal.ts'
import { checkAudit, type AuditCheck } from './audit.ts'
import { issueDemoKey, issueKey } from './keys.ts'
import { enrolOperator, listOperators, removeOperator } from './operators.ts'

const name = z.string().min(1).max(64)
const passphrase = z.string().max(1000)
const role = z.enum(['viewer', 'approver'])
const approver = z.strictObject({ name, passphrase }).optional()
const operator = z.object({ name, role, demo: z.boolean(), authenticator: z.boolean() })

export const operatorList = defineOperation({
  name: 'operator.list',
  summary: 'List the operators',
  role: 'viewer',
  effect: 'read',
  plain: true,
  input: z.strictObject({}),
  output: z.array(operator),
  run: (_, { service }) => listOperators(service)
})

export const operatorSet = defineOperation({
  name: 'operator.set',
  summary: 'Add or change an operator; after the first, this takes an approver\'s passphrase',
  role: 'approver',
  effect: 'write',
  plain: true,
  input: z.strictObject({
    name, role: role.optional(), passphrase: passphrase.optional(), authenticator: z.boolean().optional(), approver
  }),
  output: operator.extend({ authenticatorUri: z.string().nullable() }),
  run (input, { service, caller }) {
    requirePerson(caller)
    return enrolOperator(service, input)
  }
})

export const operatorRemove = defineOperation({
  name: 'operator.remove',
  summary: 'Remove an operator, with their sessions and keys',
  role: 'approver',
  effect: 'write',
  plain: true,
  input: z.strictObject({ name, approver }),
  output: operator,
  run (input, { service, caller }) {
    requirePerson(caller)
    return removeOperator(service, input.name, input.approver)
  }
})

export const keyIssue = defineOperation({
  name: 'key.issue',
  summary: 'Issue a one-time key for one plan, against an approver\'s passphrase; in the demo, leave the operator out',
  role: 'approver',
  effect: 'write',
  plain: true,
  input: z.strictObject({ planId: z.string().regex(/^[\w-]{1,80}$/), operator: name.optional(), passphrase: passphrase.default('') }),
  output: z.object({ key: z.string(), operator: name, planId: z.string(), expiresAt: z.string() }),
  subject: input => input.planId,
  run ({ planId, operator, passphrase }, { service, caller }) {
    requirePerson(caller)
    return operator === undefined ? issueDemoKey(service, planId) : issueKey(service, { planId, operator, passphrase })
  }
})

const auditCheck = defineOperation({
  name: 'audit.check',
  summary: 'Check the audit\'s hash chain against its signed head',
  role: 'viewer',
  effect: 'read',
  plain: true,
  input: z.strictObject({}),
  output: shaped<AuditCheck>('Whether the chain is intact, its head, and the first problem'),
  run: (_, { service }) => checkAudit(service)
})

export const accessOperations = [operatorList, operatorSet, operatorRemove, keyIssue, auditCheck] as const

/** Whatever tools a model is offered, these never answer one. */
export function requirePerson ({ via }: Caller): void {
  if (via !== 'command' && via !== 'console') throw new Refusal('forbidden', 'Only a person may do this, at the command line or the console.')
}
