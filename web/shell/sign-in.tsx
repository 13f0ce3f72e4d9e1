import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { Button, Field, Form } from '../parts/controls.tsx'
import { Card } from '../parts/layout.tsx'
import { Failure } from '../parts/states.tsx'
import { post } from './api.ts'
import { useAction } from './query.ts'

export function SignIn ({ refusal, onDone }: { refusal?: Error, onDone (): void }): VNode {
  const [byToken, setByToken] = useState(false)
  const signIn = useAction(async ({ name, passphrase, token }: Record<string, string>) => {
    await post('sign-in', byToken ? { token: token?.trim().replace(/^.*#token=/, '') } : { name, passphrase })
    onDone()
  })
  return (
    <Card title='Sign in'>
      <Form onSubmit={signIn.run} key={byToken}>
        {byToken
          ? <Field label='Sign-in token or link'><input name='token' type='password' autocomplete='off' required /></Field>
          : (
            <>
              <Field label='Operator'><input name='name' autocomplete='username' required /></Field>
              <Field label='Passphrase'><input name='passphrase' type='password' autocomplete='current-password' required /></Field>
            </>
            )}
        <Failure error={signIn.error ?? refusal} />
        <div class='row'>
          <Button submit kind='primary' busy={signIn.busy}>Sign in</Button>
          <Button kind='quiet' onClick={() => setByToken(!byToken)}>{byToken ? 'Sign in by name' : 'Use the token'}</Button>
        </div>
      </Form>
      <p class='muted'>The link that <code>isaiah serve</code> or <code>isaiah demo</code> prints signs you in by itself.</p>
    </Card>
  )
}
