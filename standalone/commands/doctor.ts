import type { Command } from 'commander'
import { runDoctor, type DoctorReport } from '../../harness/doctor/doctor.ts'
import { withService, type ServiceFlags } from '../command.ts'
import { addModelOptions, addProductionOptions } from '../options.ts'
import { EXIT, print, table } from '../output.ts'

export default function (command: Command): void {
  addModelOptions(addProductionOptions(command)).action((flags: ServiceFlags) => withService(flags, async ({ call, connection }) => {
    // People pass this report on, so it is masked even at the terminal.
    const report = await call(runDoctor, { connection }, { reveal: false })
    print(flags, report, render)
    process.exitCode = report.passed ? EXIT.done : EXIT.fault
  }))
}

function render ({ passed, sections }: DoctorReport): string[] {
  const failed = sections.flatMap(section => section.checks).filter(check => check.status === 'failed').length
  return [
    ...sections.flatMap(({ title, checks }) =>
      [title, ...table(checks.map(({ status, name, detail }) => [`  ${status === 'failed' ? 'FAILED' : status}`, name, detail])), '']),
    passed ? 'Passed.' : `${failed} check${failed === 1 ? '' : 's'} failed.`
  ]
}
