import type { Definitions } from '../../production/model/definitions/types.ts'
import type { Evidence } from '../../production/model/evidence.ts'
import { namedId } from '../../production/model/identity.ts'
import type { Header } from '../../production/model/records.ts'
import type { Evaluation } from '../../production/model/rules/types.ts'
import { findItem, linksOf } from '../../production/model/settings.ts'
import { deliveryOf, type TargetDelivery } from '../../verifier/delivery.ts'
import { replayOf, routingsOf } from '../../verifier/routings.ts'
import { sessionOf } from '../../verifier/session.ts'
import { summaryOf } from '../runs/locate.ts'
import type { Run } from '../runs/run.ts'

/** Where a message was meant to go, where it went, and what each router made of it. */
export interface RouteView {
  about: string | null
  identity: Run['identity']
  /** Empty when nobody declared a target. Each path ends at its target. */
  expected: Array<{ path: string[], missed: boolean }>
  doubts: string[]
  taken: Array<{ path: string[], delivery: TargetDelivery | null }>
  decisions: Decision[]
  /** Routings past `DECISIONS_MAX`. */
  decisionsLeft: number
  /** Some of the session's headers were not read, so a route may be missing. */
  partial: boolean
}

export interface Decision {
  item: string
  headerId: number
  ruleName: string
  /** What the router chose at the time. */
  targets: string[]
  /** Today's rule, run again on the stored message. Null when the body is gone. */
  evaluation: Evaluation | null
  /** Why today's rule may not be the one that decided; empty when it is. */
  doubt: string
}

const DECISIONS_MAX = 20

export function routeOf (evidence: Evidence): RouteView {
  const { inbound, body, requests, intended, missed, headersWhole } = sessionOf(evidence)
  const deliveries = deliveryOf(evidence).targets
  const routings = routingsOf(evidence)
  const taken = pathsTaken(requests)
  const pathTo = (target: string): string[] =>
    taken.find(path => path.at(-1) === target) ?? configuredPath(evidence.definitions, inbound, target)
  return {
    about: inbound ? summaryOf(body, evidence.intent.messageKinds) : null,
    identity: body ? namedId(body, evidence.intent.messageKinds) : null,
    expected: intended.targets.map(target => ({ path: pathTo(target), missed: headersWhole && missed.includes(target) })),
    doubts: intended.doubts,
    taken: taken.map(path => ({ path, delivery: deliveries.find(({ target }) => target === path.at(-1)) ?? null })),
    decisions: routings.slice(0, DECISIONS_MAX).map(routing => {
      const { item, header, ruleName, chosen, evaluation = null } = routing
      return { item, headerId: header.id, ruleName, targets: chosen, evaluation, doubt: replayOf(routing).doubt }
    }),
    decisionsLeft: Math.max(routings.length - DECISIONS_MAX, 0),
    partial: !headersWhole
  }
}

/** The first way by which the message reached each item that passed nothing on. */
function pathsTaken (requests: Header[]): string[][] {
  const paths = new Map<string, string[]>()
  for (const { source, target } of requests) {
    if (!paths.has(target)) paths.set(target, [...paths.get(source) ?? [source], target])
  }
  const senders = new Set(requests.map(header => header.source))
  const ends = [...paths].filter(([item]) => !senders.has(item))
  return (ends.length > 0 ? ends : [...paths].slice(-1)).map(([, path]) => path)
}

/** The shortest way by today's links; where there is none, only the target. */
function configuredPath (definitions: Definitions, inbound: Header | undefined, target: string): string[] {
  const paths = new Map(inbound ? [[inbound.target, [inbound.source, inbound.target]]] : [])
  for (const [name, path] of paths) {
    const item = findItem(definitions, name)
    for (const next of item ? linksOf(definitions, item) : []) if (!paths.has(next)) paths.set(next, [...path, next])
  }
  return paths.get(target) ?? [target]
}
