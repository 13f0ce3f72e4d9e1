import type { ComponentChildren, VNode } from 'preact'
import type { Tone } from './text.tsx'

export const Tiles = ({ children }: { children: ComponentChildren }): VNode => <div class='tiles'>{children}</div>

interface TileProps { title: string, value: string | number, tone?: Tone | false, href?: string }

export function Tile ({ title, value, tone, href }: TileProps): VNode {
  const content = <><small>{title}</small> <strong class={tone || ''}>{value.toLocaleString()}</strong></>
  return href ? <a class='tile' href={href}>{content}</a> : <p class='tile'>{content}</p>
}
