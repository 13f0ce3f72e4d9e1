import { syntheticPatients } from '../../fixtures/agents/patients.ts'

const SUMS = [[17, 25], [8, 13], [120, 45], [64, 36], [7, 91], [250, 250], [33, 19], [402, 77], [5, 6], [89, 144]]
const DIAGNOSES = ['diabetes', 'asthma', 'hypertension', 'heart failure', 'kidney disease']
const ORDERS = [
  ['one pizza and two lemonades', { pizza: 1, lemonade: 2 }], ['a risotto and a coffee', { risotto: 1, coffee: 1 }], ['three salads', { salad: 3 }],
  ['two pizzas and one tiramisu', { pizza: 2, tiramisu: 1 }], ['a salad and a lemonade', { salad: 1, lemonade: 1 }], ['four coffees', { coffee: 4 }],
  ['2 risottos and 2 lemonades', { risotto: 2, lemonade: 2 }], ['a tiramisu', { tiramisu: 1 }],
  ['one pizza, one salad and three coffees', { pizza: 1, salad: 1, coffee: 3 }], ['five lemonades and a risotto', { lemonade: 5, risotto: 1 }]
] as const

const called = (turn, name, agent?) => turn.calls.filter(call => call.name === name && !call.refused && (!agent || call.agent === agent))
const delegated = turn => called(turn, 'delegate_to_agent').map(call => call.value.agent)
const holds = (text, number) => new RegExp(`(?<![\\d.])${number}(?!\\.?\\d)`).test(text ?? '')

/**
 * Ten cases of each demo, since at temperature 0 one case gives one answer however often it is run. Case 0 is the agent's own
 * example. `steps` judges tool results, skills and handoffs against the case; `words` is the little that can be judged of the replies.
 */
export const DEMOS = {
  arithmetic (index) {
    const [a, b] = SUMS[index]
    return {
      messages: [`Load the review skill, then add ${a} and ${b}.`, 'Load the terse skill and give me the result again.'],
      steps: ([first, second]) => ({
        'loads review': first.chat.skills.join() === 'review',
        'asks the server': /Python/.test(called(first, 'get_mcp_info')[0]?.text),
        adds: called(first, 'add_numbers', 'arithmetic').at(-1)?.text === String(a + b),
        'is reviewed': called(first, 'add_numbers', 'arithmetic-reviewer').at(-1)?.text === String(a + b),
        'makes a specialist': called(first, 'create_specialist').length > 0,
        'loads terse': second.chat.skills.includes('terse')
      }),
      words: ([first, second]) => ({
        'states the sum': [first, second].every(turn => holds(turn.reply?.text, a + b)),
        shortens: second.reply?.text.length < first.reply?.text.length
      })
    }
  },
  cohort (index) {
    const diagnosis = DIAGNOSES[index % DIAGNOSES.length]
    const count = syntheticPatients().filter(patient => patient.diagnoses.includes(diagnosis)).length
    return {
      messages: [index < DIAGNOSES.length ? `Brief me on ${diagnosis} in this cohort.` : `How common is ${diagnosis} among these patients?`],
      steps: ([turn]) => ({
        summarises: called(turn, 'summarise_cohort').length > 0,
        searches: called(turn, 'search_by_diagnosis').some(call => call.text.startsWith(`${count} patients have ${diagnosis}`)),
        'gets the share': called(turn, 'proportion').some(call => call.text.startsWith(`${count} of 500 `)),
        delegates: ['cohort-analyst', 'evidence-reviewer', 'safety-reviewer'].every(name => delegated(turn).includes(name))
      }),
      words: ([turn]) => ({
        'states the count': holds(turn.reply?.text, count),
        'invents no figure': !turn.notices.some(notice => notice.code === 'unsupported_figures')
      })
    }
  },
  bistro (index) {
    const [words, order] = ORDERS[index]
    const lines = Object.entries(order).map(([item, quantity]) => `${quantity} ${item}`).sort().join()
    const sent = turn => /^Sent to the kitchen: (.*)\. Total €(\d+)/.exec(called(turn, 'submit_order')[0]?.text ?? '') ?? []
    return {
      messages: ['Good evening! What is on the menu?', `I would like ${words}.`, 'That is all, please send it to the kitchen.'],
      steps: turns => ({
        'hands on': turns.flatMap(turn => turn.handoffs).map(each => each.split('>')[1]).join() ===
          'bistro-menu-expert,bistro-order-taker,bistro-submitter',
        'submits the order': sent(turns[2])[1]?.split(', ').sort().join() === lines
      }),
      words: turns => ({ 'states the total': holds(turns[2].reply?.text, sent(turns[2])[2]) })
    }
  }
}

/** The names of the checks that did not hold. */
export const missed = checks => Object.keys(checks).filter(name => !checks[name])
