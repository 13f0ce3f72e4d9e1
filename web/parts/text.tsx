import type { ComponentChildren, VNode } from 'preact'
import { Icon, type IconName } from './icon.tsx'

export type Tone = 'good' | 'warn' | 'bad' | 'info' | 'model' | 'plain'

export const Badge = ({ tone = 'plain', icon, children }: { tone?: Tone, icon?: IconName, children: ComponentChildren }): VNode =>
  <span class={`badge ${tone}`}>{icon && <Icon name={icon} />}{children}</span>

/** Text from the service. A masked value is marked as such, and shortened: enough to see that two are the same. */
export function Prose ({ children }: { children: string | null | undefined }): VNode {
  const parts = (children ?? '').split(/(‹[a-z]+›)/)
  return <>{parts.map((part, index) => index % 2 === 1 ? <Masked key={index} token={part} /> : part)}</>
}

const Masked = ({ token }: { token: string }): VNode =>
  <span class='masked' title={`Masked: ${token}`}>{token === '‹redacted›' ? token : `${token.slice(0, -1).slice(0, 5)}›`}</span>

export const isMasked = (text: string): boolean => /‹[a-z]+›/.test(text)

/** A sentence of isaiah's own. Its times are put in the reader's zone; what it quotes stays as it was written. */
export function Sentence ({ children }: { children: string | null | undefined }): VNode {
  const parts = (children ?? '').split(/(“[^“”]*”|\d{4}-\d\d-\d\dT[\d:.]{8,12}Z)/)
  return (
    <>
      {parts.map((part, index) => index % 2 === 1 && part.endsWith('Z')
        ? <Time key={index} at={part} as='second' />
        : <Prose key={index}>{part.replace(/^“(‹[a-z]+›)”$/, '$1')}</Prose>)}
    </>
  )
}

const format = (options: Intl.DateTimeFormatOptions): Intl.DateTimeFormat => new Intl.DateTimeFormat(undefined, { ...options, hourCycle: 'h23' })
const MINUTE = { day: 'numeric', month: 'short', hour: '2-digit', minute: '2-digit' } as const
const FORMATS = {
  short: format(MINUTE),
  second: format({ ...MINUTE, second: '2-digit' }),
  exact: format({ dateStyle: 'medium', timeStyle: 'long' }),
  clock: format({ timeStyle: 'medium' })
}

/** In the reader's time zone, with UTC on hover. */
export const Time = ({ at, as = 'short' }: { at: string, as?: keyof typeof FORMATS }): VNode =>
  <time dateTime={at} title={at}>{timeText(at, as)}</time>

export const timeText = (at: string, as: keyof typeof FORMATS = 'short'): string =>
  Number.isNaN(Date.parse(at)) ? at : FORMATS[as].format(new Date(at))

export const Code = ({ label, children }: { label: string, children: string }): VNode =>
  <pre class='code' tabIndex={0} role='group' aria-label={label}><Prose>{children}</Prose></pre>

export const Json = ({ label, value }: { label: string, value: unknown }): VNode => <Code label={label}>{JSON.stringify(value, null, 2) ?? ''}</Code>

export const clipped = (text: string, charactersMax: number): string =>
  text.length > charactersMax ? `${text.slice(0, charactersMax).replace(/‹[a-z]*$/, '')}…` : text

export const count = (number: number, one: string, many = `${one}s`): string => `${number.toLocaleString()} ${number === 1 ? one : many}`

export function duration (ms: number): string {
  const size = Math.abs(ms)
  if (size < 1000) return `${Math.round(ms)} ms`
  if (size < 120_000) return `${(ms / 1000).toFixed(size < 10_000 ? 1 : 0)} s`
  if (size < 7_200_000) return `${Math.round(ms / 60_000)} min`
  return size < 172_800_000 ? `${Math.round(ms / 3_600_000)} h` : `${Math.round(ms / 86_400_000)} days`
}

/** `rule_mismatch` reads "Rule mismatch". */
export const words = (code: string): string => code.replace(/[_.-]/g, ' ').replace(/^./, letter => letter.toUpperCase())
