# yaml-language-server: $schema=config.schema.json
# Reference intervals from a laboratory's own records. The data are simulated.
title: Reference intervals from routine results (simulated)
seed: 1

datasets:
  records:
    path: data/raw/records.csv
    id: patient
    subjects: patients
    columns:
      sodium: {unit: mmol/L}
      alt: {label: ALT, unit: U/L}
      crp: {label: CRP, unit: mg/L, above_limit: limit}

analyses:
  alt_limits:
    kind: reference_interval
    data: records
    outcome: alt
    population: routine
    partition_by: sex
  crp_limit:
    kind: reference_interval
    data: records
    outcome: crp
    population: routine
    limits: upper
  sodium_in_use:
    kind: reference_interval
    data: records
    outcome: sodium
    population: routine
    verify: {lower: 136, upper: 145}
