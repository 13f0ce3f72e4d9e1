export const EXIT = { done: 0, fault: 1, input: 2, notVerified: 3 } as const

export interface OutputOptions { json?: boolean }

/** Prints a command's result: as JSON, or as the lines that `render` gives. */
export function print<T> (options: OutputOptions, result: T, render: (result: T) => string | string[]): void {
  console.log(options.json ? JSON.stringify(result, null, 2) : printable([render(result)].flat().join('\n')))
}

export function progress (line: string): void {
  console.error(printable(line))
}

/** Text from a message must not be able to drive the terminal. */
export const printable = (text: string): string => text.replace(/\r\n?/g, '\n').replace(/[^\P{Cc}\n\t]/gu, '\uFFFD')

/** Rows as aligned columns. */
export function table (rows: Array<Array<string | number>>): string[] {
  const widths: number[] = []
  for (const row of rows) row.forEach((cell, column) => { widths[column] = Math.max(widths[column] ?? 0, String(cell).length) })
  return rows.map(row => row.map((cell, column) => String(cell).padEnd(widths[column] ?? 0)).join('  ').trimEnd())
}
