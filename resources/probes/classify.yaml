# The reply is one of the items' classes. They stand in the system prompt, which is read once for all items.
system: |-
  Classify the user's message. Reply with exactly one of these classes, and nothing else:
  {classes}
constrain: true
scale: none
