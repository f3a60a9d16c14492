# The study of Cacioli (2026), arXiv:2604.22215: 524 TriviaQA items, eight models, two prompts.
# It downloads about 42 GB. The paper gives file names but no repositories; see docs/replication.md.

items: {hub: triviaqa, n: 524, draw: paper}
seed: 42

# Decoding is greedy with the top 5 log-probabilities, as for every study.
models:
  llama-3-8b:
    hub: QuantFactory/Meta-Llama-3-8B-GGUF
    file: Meta-Llama-3-8B.Q5_K_M.gguf
    role: base
    sibling: llama-3-8b-instruct
    family: Llama
    billions: 8
    max_tokens: 256
    resources: &one_gpu {gpu: 1}
  llama-3-8b-instruct:
    hub: bartowski/Meta-Llama-3-8B-Instruct-GGUF
    file: Meta-Llama-3-8B-Instruct-Q5_K_M.gguf
    role: instruct
    family: Llama
    billions: 8
    max_tokens: 256
    resources: *one_gpu
  llama-3.1-8b-instruct:
    hub: bartowski/Meta-Llama-3.1-8B-Instruct-GGUF
    file: Meta-Llama-3.1-8B-Instruct-Q5_K_M.gguf
    role: instruct
    family: Llama
    billions: 8
    max_tokens: 256
    resources: *one_gpu
  mistral-7b-instruct-v0.3:
    hub: bartowski/Mistral-7B-Instruct-v0.3-GGUF
    file: Mistral-7B-Instruct-v0.3-Q5_K_M.gguf
    role: instruct
    family: Mistral
    billions: 7
    max_tokens: 256
    resources: *one_gpu
  qwen2.5-3b-instruct:
    hub: bartowski/Qwen2.5-3B-Instruct-GGUF
    file: Qwen2.5-3B-Instruct-Q5_K_M.gguf
    role: instruct
    family: Qwen
    billions: 3
    max_tokens: 256
    resources: *one_gpu
  qwen2.5-7b-instruct:
    hub: bartowski/Qwen2.5-7B-Instruct-GGUF
    file: Qwen2.5-7B-Instruct-Q5_K_M.gguf
    role: instruct
    family: Qwen
    billions: 7
    max_tokens: 256
    resources: *one_gpu
  gemma-2-9b-it:
    hub: bartowski/gemma-2-9b-it-GGUF
    file: gemma-2-9b-it-Q5_K_M.gguf
    role: instruct
    family: Gemma
    billions: 9
    max_tokens: 256
    resources: *one_gpu
  deepseek-r1-distill-llama-8b:
    hub: bartowski/DeepSeek-R1-Distill-Llama-8B-GGUF
    file: DeepSeek-R1-Distill-Llama-8B-Q5_K_M.gguf
    role: reasoning
    family: DeepSeek
    billions: 8
    max_tokens: 1024
    resources: *one_gpu

conditions: [numeric, categorical]
protocol: saturation

hypotheses:
  ceiling: 0.95
  max_parse_failure: 0.30
  h1_ceiling_rate: 0.60
  h2_invalid: 4
  h4_rescued: 2
  h5_r2: 0.20
