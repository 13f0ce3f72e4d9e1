/**
 * The words of a question, beyond those that masking always leaves. As there, a word belongs here only if it is nobody's
 * common name and says nothing of anyone's health.
 */
const ANY_CASE = `
  actually add affect affected ago agent almost always another answer anybody anyone anything anywhere around ask asked away back become
  begin began believe better both brief briefly call called came cause caused check checked checking clear come coming compare confirm
  continue correct count currently describe difference different doing done draft earlier either else email enough ever everyone everything
  evidence exactly example explain explanation fact facts find finding fine first fix fixed follow following further give given going gone
  handover happen happened happening happens has help hello here history however idea impact incident incidents instead investigate
  investigation it's itself just know known language later least less let let's like likely list look looked looking make many matter
  maybe mean means mention might most much must need needed needs neither next nobody note nothing now often okay once one other others
  otherwise paragraph perhaps plain plan point possible prepare probably procedure propose prove question quite rather really recent
  recently remind repeat report review reviewer right runbook runbooks safe safely safety say second see seem seems seen sentence
  sentences several shall shift shorter show similar simple simply skill somebody someone something specialist step steps style such suggest
  summarise summarize summary sure take team tell thank thanks there's they're thing things think three ticket together tomorrow two unsafe
  use used using vendor verdict verified very want wanted way week what's whether who's whole whom whose won't word words work worked
  working works yes you you're your`

const LOWER_CASE = 'am go he her him his me may my she us will'

const words = (text: string): string[] => text.trim().split(/\s+/)

export const PLAIN_WORDS = [
  ...words(ANY_CASE).flatMap(word => [word, word.charAt(0).toUpperCase() + word.slice(1)]),
  ...words(LOWER_CASE),
  'I', 'I\'m', 'I\'d', 'I\'ve', 'Can', 'Has'
]
