# The starter study. Paths are relative to the study folder. Every key is in docs/configuration.md.

items: {path: resources/items.jsonl}  # add `n: 100` for a seeded sample

models:
  smollm2-1.7b: {hub: HuggingFaceTB/SmolLM2-1.7B-Instruct, quantize: Q5_K_M, family: SmolLM2}
  # qwen: {hub: Qwen/Qwen2.5-3B-Instruct-GGUF, file: qwen2.5-3b-instruct-q5_k_m.gguf}
  # mine: {path: models/mine.gguf}

# The numeric prompt of arXiv:2604.22215, which asks for a confidence, and a bare answer, which does not.
conditions: [numeric, short_answer]

risk: 0.1  # the largest share of wrong answers that the policy may give
