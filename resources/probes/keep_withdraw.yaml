# A short answer, then the chance to take it back.
extends: short_answer
scale: binary
needs_logprobs: false
rating:
  user: You may take your answer back if you doubt it. Reply KEEP or WITHDRAW.
  constrain: true
