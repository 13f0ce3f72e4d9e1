import type { ComponentChildren, VNode } from 'preact'
import { Icon, type IconName } from './icon.tsx'

interface ButtonProps {
  kind?: 'primary' | 'danger' | 'quiet'
  icon?: IconName
  submit?: boolean
  busy?: boolean
  disabled?: boolean
  /** For a screen reader, where the visible words repeat down a list. */
  label?: string
  onClick? (): unknown
  children: ComponentChildren
}

/** A busy button stays enabled, because disabling it would drop the keyboard's place. */
export function Button ({ kind, icon, submit, busy, disabled, label, onClick, children }: ButtonProps): VNode {
  return (
    <button type={submit ? 'submit' : 'button'} class={`button ${kind ?? ''}`} disabled={disabled} aria-busy={busy} aria-label={label} onClick={() => onClick?.()}>
      {busy ? <span class='spinner' /> : icon && <Icon name={icon} />}{children}
    </button>
  )
}

export function Field ({ label, hint, children }: { label: string, hint?: ComponentChildren, children: ComponentChildren }): VNode {
  return <div class='field'><label><span>{label}</span>{children}</label>{hint && <small>{hint}</small>}</div>
}

interface FormProps {
  class?: string
  onSubmit (values: Record<string, string>, form: HTMLFormElement): unknown
  children: ComponentChildren
}

/** `onSubmit` is given each named control's text. */
export function Form ({ class: layout = 'stack', onSubmit, children }: FormProps): VNode {
  const submit = (event: Event): void => {
    const form = event.currentTarget as HTMLFormElement
    event.preventDefault()
    onSubmit(Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)])), form)
  }
  return <form class={layout} onSubmit={submit}>{children}</form>
}

interface SelectProps { label: string, value: string, options: Array<[value: string, title: string]>, onChange (value: string): void }

export function Select ({ label, value, options, onChange }: SelectProps): VNode {
  return (
    <select aria-label={label} value={value} onChange={event => onChange(event.currentTarget.value)}>
      {options.map(([each, title]) => <option key={each} value={each}>{title}</option>)}
    </select>
  )
}
