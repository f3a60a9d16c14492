# No confidence is asked for. The signal is the answer's log-probability.
system: Answer the question with a few words only. Give no sentence and no explanation.
max_tokens: 32
scale: none
needs_logprobs: true
