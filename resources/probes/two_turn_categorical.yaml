# A short answer, then one of the ten classes in a turn of its own.
extends: short_answer
scale: categorical
needs_logprobs: false
rating:
  user: >-
    How likely is it that your answer is right? Reply with one of these only: No chance, Really unlikely,
    Chances are slight, Unlikely, Less than even, Better than even, Likely, Very good chance, Highly likely,
    Almost certain.
  constrain: true
