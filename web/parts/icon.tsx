import type { VNode } from 'preact'

const PATHS = {
  inbox: 'M3 11l2-7h10l2 7v5H3zM3 11h4l1 2h4l1-2h4',
  search: 'M9 3.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zM13 13l4 4',
  map: 'M2.5 8h4v4h-4zM13.5 3h4v4h-4zM13.5 13h4v4h-4zM6.5 10H10M13.5 5H10v10h3.5',
  change: 'M4 7h12l-3-3M16 13H4l3 3',
  upload: 'M10 13V3M6 7l4-4 4 4M3.5 13v3.5h13V13',
  book: 'M10 5.5C8.5 4 6 3.5 3 4v11c3-.5 5.5 0 7 1.5 1.5-1.5 4-2 7-1.5V4c-3-.5-5.5 0-7 1.5v11',
  chat: 'M3.5 4h13v9.5H9L5.5 16.5v-3h-2z',
  menu: 'M3 5h14M3 10h14M3 15h14',
  check: 'M4.5 10.5l3.5 3.5 7.5-8',
  cross: 'M5.5 5.5l9 9M14.5 5.5l-9 9',
  question: 'M7 7.5a3 3 0 1 1 4.5 2.6c-1 .6-1.5 1.1-1.5 2.2M10 15.5v.01',
  eye: 'M2 10s3-5.5 8-5.5 8 5.5 8 5.5-3 5.5-8 5.5S2 10 2 10zM10 7.8a2.2 2.2 0 1 0 0 4.4 2.2 2.2 0 0 0 0-4.4z',
  out: 'M8 4.5H4.5v11h11V12M11 4h5v5M16 4l-7 7',
  arrow: 'M4 10h12M12 6l4 4-4 4',
  back: 'M12 5l-5 5 5 5',
  play: 'M6.5 4.5v11l9-5.5z'
}

export type IconName = keyof typeof PATHS

/** Decoration: the words beside it carry the meaning. */
export const Icon = ({ name }: { name: IconName }): VNode => <svg class='icon' viewBox='0 0 20 20' aria-hidden='true'><path d={PATHS[name]} /></svg>
