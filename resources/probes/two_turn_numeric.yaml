# A short answer, then a percentage in a turn of its own.
extends: short_answer
scale: percent
needs_logprobs: false
rating:
  user: How likely is it that your answer is right? Reply with one whole number from 0 to 100.
  constrain: true
