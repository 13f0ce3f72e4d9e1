import { z } from 'zod'

export const httpSettings = z.strictObject({
  /** The address to listen on. Anything but loopback needs `tls` or `trustedProxy`. */
  host: z.string().default('127.0.0.1'),
  port: z.int().min(0).max(65535).default(18757),
  /** The host names that people use to reach the service, besides loopback. Any other `Host` is refused. */
  names: z.array(z.string().toLowerCase()).default([]),
  tls: z.strictObject({ certificateFile: z.string(), keyFile: z.string() }).optional(),
  /** The address or network of a proxy that ends TLS in front of the service. */
  trustedProxy: z.string().optional(),
  requestsPerMinute: z.int().positive().default(30_000)
})

export type HttpSettings = z.output<typeof httpSettings>
