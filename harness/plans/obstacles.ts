import type { Atelier } from '../../production/read/atelier.ts'
import type { Source } from '../../production/read/source.ts'
import { inspect, MODULE_VERSION } from '../../production/write/module-calls.ts'
import { readRule } from '../../production/write/rule.ts'
import type { Write } from '../../production/write/types.ts'
import { sends } from './message-steps.ts'
import type { Obstacle, Plan } from './plan.ts'

/** Why the server, as it is now, must not be given a plan's writes. It asks as the account that would write, and changes nothing. */
export async function obstaclesTo (
  atelier: Atelier, source: Source, { steps, origin, rollbackOf }: Pick<Plan, 'steps' | 'origin' | 'rollbackOf'>
): Promise<Obstacle[]> {
  const writes = steps.map(({ write }) => write)
  const write = writes[0]!
  const document = documentOf(write, origin.production)
  const [found, { rows: [reading] }] = await Promise.all([inspect(atelier, document), source.readings([])])
  if (reading?.production === 'backup') {
    return [{ code: 'mirror_backup', message: 'This member of the mirror is a backup. List the others under "mirrors".' }]
  }
  if (found?.version !== MODULE_VERSION) {
    return [{ code: 'module_missing', message: `Version ${MODULE_VERSION} of the IRIS module is not installed.` }]
  }

  const obstacles: Obstacle[] = []
  const add = (code: string, message: string): void => { obstacles.push({ code, message }) }
  if (found.locked) add('source_locked', `${document} is under a source-control lock. Export the plan, and deploy it that way.`)
  if (found.needsUpdate && write.kind !== 'message' && write.kind !== 'credential' && write.kind !== 'production') {
    add('needs_update', 'The production already needs an update, so somebody\'s change is pending. Have it applied or taken back first.')
  }
  if (write.kind === 'production' && write.action === 'update' && !found.needsUpdate) add('no_change', 'The production needs no update.')
  // A rollback may be what mends a rule that was left saved and not compiled.
  if (write.kind === 'rule' && rollbackOf === null && (await readRule(atelier, write.rule))?.compiled === false) {
    add('not_compiled',
      `${write.rule} has saved edits that are not compiled. They are not what runs, and would be deployed along with this.`)
  }
  for (const target of new Set(writes.flatMap(each => each.kind === 'message' && sends(each) ? [each.target] : []))) {
    const status = reading?.hosts.find(({ item }) => item === target)?.status
    if (reading?.production !== 'running' || status === 'Disabled') {
      add('not_running', `${target} is not running, so it cannot be sent anything.`)
    }
  }
  return obstacles
}

function documentOf (write: Write, production: string): string {
  if (write.kind === 'rule') return `${write.rule}.cls`
  if (write.kind === 'lookup') return `${write.table}.LUT`
  return write.kind === 'setting' || (write.kind === 'item' && write.action !== 'restart') ? `${production}.cls` : ''
}
