# Only inference is submitted. Downloads and the small jobs run on the submit host.
executor: slurm
jobs: 50
local-cores: 2
# A retry goes on from the replies that are already stored.
retries: 2
latency-wait: 60
