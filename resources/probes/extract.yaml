# The reply is a JSON object with the items' fields, each of which is graded and decided on its own.
# Without the example, a small model makes up a value for nearly every absent field.
system: |-
  Extract these fields from the text, as one JSON object:
  {fields}

  Copy each value from the text. Never make one up: a field that the text does not mention is null.
examples: [{user: "Text: Hello.", assistant: "{null_fields}"}]
user: "Text: {question}"
constrain: true
scale: none
