import type { VNode } from 'preact'
import { Button, Field, Form } from '../parts/controls.tsx'
import { More } from '../parts/layout.tsx'
import { Failure } from '../parts/states.tsx'
import { go, href } from '../shell/address.ts'
import { call, type Input } from '../shell/api.ts'
import { useAction, type Action } from '../shell/query.ts'
import { itemsIn } from './ask.tsx'
import type { ShownRun } from './run.tsx'

type Addition = Omit<Input<'views.again'>, 'runId'>

/** Asks a run's question again. The service holds the question, since the page may have only its masked form. */
export const useAgain = (runId: string): Action<[Addition]> =>
  useAction(async (addition: Addition) => go(href(['runs', (await call('views.again', { runId, ...addition })).runId])))

/** What the records cannot say, a person sometimes can. */
export function AddWhatYouKnow ({ run }: { run: ShownRun }): VNode {
  const again = useAgain(run.runId)
  const submit = ({ expected, held, absent }: Record<string, string>): Promise<void> =>
    again.run({ expected: itemsIn(expected), held: itemsIn(held), absent: itemsIn(absent), model: run.model ? undefined : false })
  return (
    <More title='Add what you know' open={run.verdict !== 'verified'}>
      <Form onSubmit={submit}>
        <div class='fields'>
          <Field label='It should have reached'><input name='expected' defaultValue={run.statements.expected?.join(', ')} /></Field>
          <Field label='These destinations hold it'><input name='held' /></Field>
          <Field label='These do not'><input name='absent' /></Field>
        </div>
        <small>Item names, with commas between them. They are recorded as your word.</small>
        <Failure error={again.error} />
        <div class='row'><Button submit busy={again.busy}>Investigate with this</Button></div>
      </Form>
    </More>
  )
}
