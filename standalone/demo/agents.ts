// The one door through which the command reaches the example agents.
export { exampleAgents } from '../../fixtures/agents/examples.ts'
