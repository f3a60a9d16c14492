# The reply is a JSON object with the items' fields, each of which is graded and decided on its own.
system: |-
  Extract these fields from the user's text:
  {fields}

  Reply with one JSON object. Take each value from the text. If the text does not give a field, its value is null.
constrain: true
scale: none
