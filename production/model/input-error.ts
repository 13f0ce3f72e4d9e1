/** What the user gave cannot be used. The message names the cause, and the file and place where there is one. */
export class InputError extends Error {
  override name = 'InputError'
}
