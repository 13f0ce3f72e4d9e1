import type { WebFault } from './web-client.ts'

export type FaultCode =
  | WebFault['code'] | 'login_refused' | 'forbidden' | 'api_not_found' | 'namespace_not_found' | 'no_licence' | 'bad_answer' | 'sql_failed'

/** A call to IRIS failed. The message says what to do next. */
export class AtelierFault extends Error {
  override name = 'AtelierFault'
  readonly code: FaultCode
  /** IRIS's SQLCODE, for `sql_failed`. */
  readonly sqlCode: number | null

  constructor (code: FaultCode, message: string, options: ErrorOptions & { sqlCode?: number | null } = {}) {
    super(message, options)
    this.code = code
    this.sqlCode = options.sqlCode ?? null
  }
}

/** For an answer that is not Atelier's own. Its body is never quoted: a front web server may have written anything there. */
export function faultOfStatus (
  status: number, { url, username, namespace }: { url: string, username: string, namespace?: string }
): AtelierFault {
  const fault = (code: FaultCode, message: string) => new AtelierFault(code, `${url} answered ${status}: ${message}`)
  if (status === 401) {
    return fault('login_refused', `it refused the login of ${username}. Check the password, that the account is enabled, and that ` +
      'the /api/atelier web application allows password login. IIS must leave authentication to IRIS.')
  }
  if (status === 403) return fault('forbidden', `${username} may not use the Atelier API. Grant %Development:USE, and enable /api/atelier.`)
  if (status === 503) {
    return fault('no_licence', 'IRIS has no free licence slot, or the Web Gateway cannot reach it. Idle web sessions end after about ' +
      '10 minutes; the Management Portal\'s Web Sessions page can end them now.')
  }
  if (status === 404 && namespace !== undefined) {
    return fault('namespace_not_found', `there is no namespace ${namespace}, or ${username} may not read its databases.`)
  }
  if (status === 404) {
    return fault('api_not_found', 'there is no /api/atelier there. Behind IIS or Apache, map /api to the Web Gateway; where one web ' +
      'server serves several instances, put the instance\'s prefix in the URL.')
  }
  if (status >= 300 && status < 400) return fault('bad_answer', 'it redirects, and isaiah sends a password only where it was told to. Configure the final URL.')
  return fault('bad_answer', 'that is not an answer of the Atelier API. Check the URL, and the web server in front of IRIS.')
}
