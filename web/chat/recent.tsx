import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { Button } from '../parts/controls.tsx'
import { Card } from '../parts/layout.tsx'
import { Failure, Loaded } from '../parts/states.tsx'
import { Time } from '../parts/text.tsx'
import { go, href } from '../shell/address.ts'
import { call } from '../shell/api.ts'
import { about, useAction, useQuery } from '../shell/query.ts'

const PAGE = 20
const LIMIT_MAX = PAGE * 7 * 7

export function RecentChats ({ current }: { current?: string }): VNode {
  const [limit, setLimit] = useState(PAGE)
  const [doomed, setDoomed] = useState<string>()
  const chats = useQuery('chat.list', { limit }, { live: about('chat.ended', 'chat.deleted'), keep: true })
  const deleting = useAction(async (chatId: string) => {
    await call('chat.delete', { chatId })
    if (chatId === current) go(href(['chat']))
    chats.refresh()
  })
  return (
    <Card title='Recent chats'>
      <Failure error={deleting.error} />
      <Loaded query={chats}>
        {list => list.length === 0
          ? <p class='muted'>None yet.</p>
          : (
            <ul class='chat-recent'>
              {list.map(({ chatId, description, agent, updatedAt }) => (
                <li key={chatId}>
                  <a href={href(['chat', chatId])} aria-current={chatId === current ? 'page' : undefined}>
                    <span>{description}</span><small>{agent} · <Time at={updatedAt} /></small>
                  </a>
                  <Button
                    kind={doomed === chatId ? 'danger' : 'quiet'} label={`${doomed === chatId ? 'Really delete' : 'Delete'}: ${description}`}
                    onClick={() => doomed === chatId ? deleting.run(chatId) : setDoomed(chatId)}
                  >{doomed === chatId ? 'Really delete' : 'Delete'}
                  </Button>
                </li>
              ))}
            </ul>
            )}
      </Loaded>
      {chats.data?.length === limit && limit < LIMIT_MAX && <Button onClick={() => setLimit(limit * 7)}>Show more</Button>}
    </Card>
  )
}
