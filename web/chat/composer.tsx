import type { VNode } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import { Button, Form } from '../parts/controls.tsx'
import { Failure } from '../parts/states.tsx'
import { useAction } from '../shell/query.ts'

interface ComposerProps {
  examples: string[]
  /** Resolves once the message is saved. Until then it stays in the box. */
  onSend (text: string): Promise<unknown>
  /** Given while a turn runs. */
  onStop? (): Promise<unknown>
}

export function Composer ({ examples, onSend, onStop }: ComposerProps): VNode {
  const [text, setText] = useState('')
  const box = useRef<HTMLTextAreaElement>(null)
  const stopping = useAction(async () => await onStop?.())
  const sending = useAction(async (message: string) => {
    if (onStop || message.trim() === '') return
    await onSend(message)
    setText(now => now.startsWith(message) ? now.slice(message.length) : now)
  })
  // On a phone, focus would raise the keyboard over the page.
  useEffect(() => { if (matchMedia('(hover: hover)').matches) box.current?.focus({ preventScroll: true }) }, [])
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return
    event.preventDefault()
    sending.run(box.current?.value ?? '')
  }
  return (
    <Form class='chat-composer stack' onSubmit={() => sending.run(text)}>
      <Failure error={sending.error ?? stopping.error} />
      <div class='row'>{examples.map(each => <Button key={each} onClick={() => sending.run(each)}>{each}</Button>)}</div>
      <div class='chat-box'>
        <textarea
          ref={box} aria-label='Message' rows={2} value={text} placeholder='Enter sends. Shift+Enter starts a new line.'
          onInput={event => setText(event.currentTarget.value)} onKeyDown={onKeyDown}
        />
        {onStop
          ? <Button key='stop' busy={stopping.busy} onClick={stopping.run}>Stop</Button>
          : <Button key='send' kind='primary' submit busy={sending.busy} disabled={text.trim() === ''}>Send</Button>}
      </div>
    </Form>
  )
}
