import neostandard, { resolveIgnoresFromGitignore } from 'neostandard'

export default [
  ...neostandard({ ts: true, noJsx: false, ignores: resolveIgnoresFromGitignore() }),
  {
    rules: {
      '@stylistic/max-len': ['error', { code: 140, ignoreStrings: true, ignoreTemplateLiterals: true, ignoreRegExpLiterals: true }],
      '@stylistic/comma-dangle': ['error', 'never'],
      'react/jsx-handler-names': 'off',
      'max-lines': ['error', { max: 400 }],
      'no-empty': ['error', { allowEmptyCatch: false }]
    }
  },
  { files: ['**/*.ts', '**/*.tsx'], rules: { 'no-use-before-define': 'off', '@typescript-eslint/no-use-before-define': 'off' } }
]
