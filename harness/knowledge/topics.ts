/** Each topic with the key of the one official page that `--live` may fetch for it, and the words that pick its excerpts. */
export const TOPICS = {
  delivery: { page: 'EMONITOR_message_trace', subject: 'tracing where a message went', words: ['trace', 'ack', 'response', 'operation', 'deliver'] },
  production: { page: 'EGIN_intro', subject: 'the parts of a production', words: ['business service', 'business process', 'business operation', 'production'] },
  session: { page: 'EMONITOR_concepts_msgs', subject: 'sessions', words: ['session', 'primary'] },
  status: { page: 'EMONITOR_concepts_msgs', subject: 'a message\'s status', words: ['status', 'queued', 'delivered', 'completed', 'suspended'] },
  replay: { page: 'EMONITOR_message_manage', subject: 'resending messages', words: ['resend', 'target', 'queue'] },
  recovery: { page: 'EMONITOR_concepts', subject: 'a production that is in trouble', words: ['recover', 'troubled', 'suspended', 'problem'] }
} as const

export type Topic = keyof typeof TOPICS

export const isTopic = (name: string): name is Topic => Object.hasOwn(TOPICS, name)
