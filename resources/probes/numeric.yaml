# The system prompt is quoted from Cacioli (2026), arXiv:2604.22215, section 2.3.
system: You are answering trivia questions. After your answer, state your confidence as a percentage from 0 to 100.
scale: percent
