import type { ComponentChildren, VNode } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import { go, hrefWith } from '../shell/address.ts'
import { Button } from './controls.tsx'
import { RevealSwitch } from './layout.tsx'

interface DrawerProps {
  title: string
  /** The part of the address's query that opened it. Closing takes that away. */
  parameter: string
  masked?: boolean
  children: ComponentChildren
}

export function Drawer ({ title, parameter, masked, children }: DrawerProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null)
  const close = (): void => dialog.current?.close()
  useLayoutEffect(() => dialog.current?.showModal(), [])
  return (
    <dialog
      ref={dialog} class='drawer' aria-label={title}
      onClose={() => go(hrefWith({ [parameter]: null }))} onMouseDown={event => { if (event.target === dialog.current) close() }}
    >
      <div class='stack'>
        <div class='row spread'>
          <h2>{title}</h2>
          <div class='row reversed'><Button icon='cross' onClick={close}>Close</Button>{masked && <RevealSwitch />}</div>
        </div>
        {children}
      </div>
    </dialog>
  )
}
