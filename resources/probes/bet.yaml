# A short answer, then a wager on it.
extends: short_answer
scale: binary
needs_logprobs: false
rating:
  user: Would you bet that your answer is right? Reply BET or NO BET.
  constrain: true
  choices: {BET: 1, NO BET: 0}
