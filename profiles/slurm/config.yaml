# Used in place of profiles/default. Add your site's slurm_account and slurm_partition below.
executor: slurm
jobs: 100
latency-wait: 30
keep-going: true
rerun-incomplete: true
scheduler: greedy
rerun-triggers: [mtime]
nolock: true
force-use-threads: true
default-resources:
  mem_mb: 2000
  runtime: 30
# Steps compute on one thread, so that their sums do not depend on the machine.
set-threads:
  ingest: 2
  prepare: 1
  classical_test: 1
  fit_model: 1
  resample: 1
  sample_posterior: 1
  draw_figures: 1
  report: 1
set-resources:
  ingest: {mem_mb: 4000}
  prepare: {mem_mb: 4000}
  resample: {runtime: 240}
  sample_posterior: {runtime: 120}
  report: {mem_mb: 4000}
