// The one door through which the command reaches the demo's sandbox.
export { attachDemo } from '../../fixtures/demo/process.ts'
