# A job that was cut short is simply run again; its replies are in the store.
rerun-incomplete: true
# One model that fails does not stop the others.
keep-going: true
# The default scheduler starts a solver for every round of these small jobs.
scheduler: greedy
# A `run:` block only hands its job to a worker, and needs no Snakemake process of its own.
force-use-threads: true
