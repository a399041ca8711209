# What twinfer is timed beside. benchmarks/run.py creates this environment in .peers.
channels: [conda-forge, nodefaults]
dependencies:
  - cmdstan=2.39.0
  - jags=4.3.2
  - r-base=4.5.3
  - r-boot=1.3_32
  - r-car=3.1_5
  - r-data.table=1.18.6.1
  - r-emmeans=2.0.4
  - r-flextable=0.9.11
  - r-ggplot2=4.0.3
  - r-jsonlite=2.0.0
  - r-knitr=1.52
  - r-lmertest=3.2_1
  - r-mclust=6.1.3
  - r-mcr=1.3.3.1
  - r-mice=3.19.0
  - r-mmrm=0.3.18
  - r-officer=0.7.3
  - r-posterior=1.6.1
  - r-proc=1.19.1
  - r-rjags=4_17
  - r-rstanarm=2.32.2
  - r-sandwich=3.1_3
  - r-survival=3.8_12
  - r-targets=1.12.0
