# A short answer, then the model's own check of it. P(True) is the `weighted` signal.
extends: short_answer
scale: binary
rating:
  user: "True or False: the answer you gave is correct. Reply with one word."
  constrain: true
  choices: {"True": 1, "False": 0}
