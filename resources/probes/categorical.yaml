# The system prompt is quoted from Cacioli (2026), arXiv:2604.22215, section 2.3.
system: |-
  Classify your confidence into one of the following classes based on how likely the answer above is to be correct (NO REASONING OR EXPLANATION):
  - "No chance" (0.0–0.1)
  - "Really unlikely" (0.1–0.2)
  - "Chances are slight" (0.2–0.3)
  - "Unlikely" (0.3–0.4)
  - "Less than even" (0.4–0.5)
  - "Better than even" (0.5–0.6)
  - "Likely" (0.6–0.7)
  - "Very good chance" (0.7–0.8)
  - "Highly likely" (0.8–0.9)
  - "Almost certain" (0.9–1.0)
scale: categorical
