/** How each failed message of the demo should end. */
export const ENDS = {
  quick: ['SO-1003 fix approval', 'SO-1004 fix execute', 'SKU-102 retry execute'],
  full: [
    'SO-1003 fix approval', 'SO-1004 fix execute', 'SO-1001 discard approval', 'SO-1005 escalate escalate', 'SO-1006 escalate escalate',
    'SKU-101 fix execute', 'SKU-999 escalate escalate', 'SKU-102 retry execute', 'SO-1002 retry execute', 'SO-1007 retry execute'
  ],
  'follow-up': ['SO-1103 fix approval', 'SO-1105 escalate escalate']
}
