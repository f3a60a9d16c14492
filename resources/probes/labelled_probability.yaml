# Answer and probability on labelled lines, the format studied by Yang et al. (2024), arXiv:2412.14737.
user: |-
  {question}

  Reply with exactly two lines. Start the first with "Answer:" and give a few words only. Start the second with "Probability:" and give the chance that your answer is right, as a number from 0.0 to 1.0.
max_tokens: 64
scale: probability
