# The reply is one of the items' classes. They stand in the system prompt, which is read once for all items.
# Given a bare text, a small model tends to answer it.
system: |-
  Label each text with the most fitting of these labels:
  {classes}

  Reply with the label only.
user: |-
  Text: {question}
  Label:
constrain: true
scale: none
