import { readFileSync, statSync } from 'node:fs'
import type { Command } from 'commander'
import { ownFingerprint } from '../../harness/access/signature.ts'
import { defaultHome } from '../../harness/config.ts'
import { checkProof, parseProof, type ProofCheck } from '../../harness/runs/proof.ts'
import { InputError } from '../../production/model/input-error.ts'
import { quote } from '../../production/model/sensitive.ts'
import { EXIT, print, table, type OutputOptions } from '../output.ts'

const PROOF_BYTES_MAX = 256 * 2 ** 20
const TRUST = {
  pinned: 'That is the signer you named.',
  own: 'That is this home\'s own key.',
  unknown: 'You do not know this signer. Anyone can edit a proof and sign it anew: get the fingerprint from its sender and pass --signer.'
}

export default function (command: Command): void {
  command.argument('<file>', 'a proof from "isaiah run export"')
    .option('--signer <fingerprint>', 'the key that must have signed it')
    .action((file: string, flags: OutputOptions & { signer?: string }) => {
      const stats = statSync(file, { throwIfNoEntry: false })
      if (!stats || stats.isDirectory()) throw new InputError(`${file} is not a file.`)
      if (stats.size > PROOF_BYTES_MAX) throw new InputError(`${file} is larger than 256 MB, the limit for a proof.`)
      const proof = parseProof(textOf(readFileSync(file)), file)
      const check = checkProof(proof, { pinned: flags.signer?.trim().toLowerCase(), own: ownFingerprint(defaultHome(), 'proof') })
      print(flags, check, describe)
      if (check.verdict !== 'verified') process.exitCode = EXIT.notVerified
    })
}

/** Windows PowerShell saves redirected output as UTF-16. */
const textOf = (bytes: Buffer): string => new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(bytes)

function describe ({ verdict, problem, signer, finding, checks, advice, delivery, masked, investigator }: ProofCheck): string[] {
  if (problem?.code === 'altered') return [`${verdict}: ${problem.message}`]
  return [
    `${verdict}${finding ? `: ${finding.cause}, found by the ${investigator} investigator` : ''}${masked ? ' (masked)' : ''}`,
    ...problem ? [problem.message] : [],
    `Signed by ${signer.fingerprint}, labelled ${quote(signer.label)}. ${TRUST[signer.trust]}`,
    ...advice ? ['', advice.happened, `Delivery: ${delivery}.`] : [],
    ...checks.length > 0 ? ['', ...table(checks.map(check => [check.outcome, `${check.claim} ${check.detail ?? ''}`]))] : []
  ]
}
