# yaml-language-server: $schema=config.schema.json
# A laboratory's month, from its sheets to a verification report. The data are simulated.
title: Verification of a new analyser (simulated)
seed: 1
order: [creatinine, strips, verification, imprecision, troponin, intervals, potency, compounds]

datasets:
  specimens:
    path: data/raw/comparison.csv
    subjects: specimens
    columns:
      Current: {label: current analyser, unit: µmol/L}
      New: {label: new analyser, unit: µmol/L}
      Strip by eye: {levels: [negative, trace, 1+, 2+], label: visual reading}
      Strip by reader: {levels: [negative, trace, 1+, 2+], label: strip reader}
  controls:
    path: data/raw/replicates.csv
    stack: {columns: [Rep 1, Rep 2, Rep 3, Rep 4, Rep 5], as: replicate, value: creatinine}
    columns:
      Control: {label: control}
      Day: {label: day}
      creatinine: {unit: µmol/L}
  panel:
    path: data/raw/panel.csv
    subjects: results
    columns:
      Day: {label: day}
      Run: {label: run}
      Glucose: {label: glucose, unit: mmol/L}
      Urea: {label: urea, unit: mmol/L}
      Calcium: {label: calcium, unit: mmol/L}
  chest_pain:
    path: data/raw/troponin.csv
    subjects: patients
    columns:
      Infarction: {label: myocardial infarction}
      New assay: {label: new troponin, unit: ng/L}
      Old assay: {label: old troponin, unit: ng/L}
  donors:
    path: data/raw/donors.csv
    subjects: donors
    derive: {band: "cut(Age, 50)"}
    columns:
      Sex: {label: sex}
      band: {label: age, unit: years}
      Creatinine: {label: creatinine, unit: µmol/L}
      Urea: {label: urea, unit: mmol/L}
      Calcium: {label: calcium, unit: mmol/L}
  viability:
    path: data/raw/viability.csv
    stack: {columns: [Well 1, Well 2, Well 3], as: well, value: viability}
    columns:
      Line: {levels: [parental, resistant, knockout], label: cell line}
      Dose: {label: dose, unit: nM}
      viability: {unit: "%"}
  # Wells of one run are not independent experiments, so they are averaged first.
  bench:
    path: data/raw/bench.csv
    subjects: run means
    stack: {columns: [Well 1, Well 2, Well 3], as: well, value: il6}
    average: {by: [Run, Compound]}
    columns:
      Run: {levels: [1, 2, 3, 4], label: run}
      Compound: {levels: [vehicle, A, B, C, D, E], label: compound}
      il6: {label: IL-6, unit: pg/mL}

analyses:
  creatinine:
    kind: method_comparison
    title: Creatinine against the current analyser
    data: specimens
    reference: Current
    candidate: New
    decision_levels: [60, 110, 350]
    allowable: [5, 7.5%]

  strips:
    kind: method_comparison
    title: Urine protein strips
    data: specimens
    reference: Strip by eye
    candidate: Strip by reader

  verification:
    kind: precision
    title: Precision of creatinine against the maker's claims
    data: controls
    outcome: creatinine
    nested: [Day]
    by: Control
    claim:
      low: {repeatability: 2%, total: 2.5%}
      medium: {repeatability: 1.4%, total: 1.8%}
      high: {repeatability: 1.1%, total: 1.4%}

  imprecision:
    kind: precision
    title: Precision of the panel over twenty days
    data: panel
    outcomes: [Glucose, Urea, Calcium]
    nested: [Day, Run]
    claim: {Glucose: 1.8%, Urea: 2.5%, Calcium: 1.4%}
    bayes: false

  troponin:
    kind: diagnostic_accuracy
    title: Troponin in chest pain
    data: chest_pain
    truth: Infarction
    tests: [New assay, Old assay]
    cutoff: {New assay: 14}

  intervals:
    kind: reference_interval
    title: Reference intervals
    data: donors
    outcomes: [Creatinine, Urea, Calcium]
    partition_by: [Sex, band]
    resamples: 1000

  potency:
    kind: dose_response
    title: Potency in three cell lines
    data: viability
    dose: Dose
    outcome: viability
    group: Line

  compounds:
    kind: linear_model
    title: Five compounds against vehicle
    data: bench
    formula: log(il6) ~ Compound + Run
    focus: Compound
    contrasts: control
