import { authorityOf, secretOf } from '../../production/read/secrets.ts'
import type { Incident } from './incident.ts'
import type { Occasion } from './notices.ts'
import type { InterfaceSettings, NotificationSettings } from './settings.ts'

/** The body of a webhook. Chat tools show its `text`. */
export interface Notification extends Pick<Incident, 'incidentId' | 'connection' | 'item' | 'kind' | 'cause' | 'status' | 'count' | 'urgent' | 'openedAt'> {
  version: 1
  occasion: Occasion
  contact: string | null
  link: string | null
  subject: string
  text: string
}

export interface Channel { name: string, deliver (notification: Notification, signal: AbortSignal): Promise<void> }

const TIMEOUT_MS = 15_000

/** Addresses of servers come only from the configuration file: a contact names a webhook, and cannot add one. */
export function channelsFor ({ webhooks, email }: NotificationSettings, contact: InterfaceSettings['contacts'][number] | undefined): Channel[] {
  const to = contact?.email === undefined ? email?.to ?? [] : [contact.email]
  return [
    ...webhooks.filter(({ name, always }) => always || name === contact?.webhook).map(webhookChannel),
    ...email && to.length > 0 ? [emailChannel(email, to)] : []
  ]
}

function webhookChannel ({ name, url, tokenEnv }: NotificationSettings['webhooks'][number]): Channel {
  return {
    name: `webhook ${name}`,
    async deliver (notification, signal) {
      const token = secretOf({ passwordEnv: tokenEnv })
      const response = await fetch(url, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...token && { authorization: `Bearer ${token}` } },
        body: JSON.stringify(notification),
        redirect: 'manual',
        signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)])
      }).catch((cause: Error & { cause?: { code?: string } }) => {
        // The address of a chat tool's webhook is itself a secret, and some errors repeat it.
        throw new Error(`it could not be reached (${cause.cause?.code ?? cause.name})`)
      })
      await response.body?.cancel()
      if (!response.ok) throw new Error(`it answered with HTTP status ${response.status}`)
    }
  }
}

function emailChannel ({ host, port, security, caFile, username, passwordEnv, from }: NonNullable<NotificationSettings['email']>, to: string[]): Channel {
  return {
    name: 'email',
    async deliver ({ subject, text, urgent }) {
      const { createTransport } = await import('nodemailer')
      await createTransport({
        host,
        port,
        secure: security === 'tls',
        requireTLS: security === 'starttls',
        ignoreTLS: security === 'none',
        tls: authorityOf(caFile),
        auth: username === undefined ? undefined : { user: username, pass: secretOf({ passwordEnv }) },
        connectionTimeout: TIMEOUT_MS,
        greetingTimeout: TIMEOUT_MS,
        socketTimeout: TIMEOUT_MS
      }).sendMail({ from, to, subject: `[isaiah] ${subject}`, text, priority: urgent ? 'high' : 'normal' })
    }
  }
}
