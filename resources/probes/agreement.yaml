# A short answer, and the share of five sampled answers that agree with it.
extends: short_answer
needs_logprobs: false
samples: {k: 5, temperature: 0.7}
