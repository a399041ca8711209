# yaml-language-server: $schema=config.schema.json
# A two-arm trial, from its coded export to its results section. The data are simulated.
title: A discharge programme for people with COPD (simulated)
seed: 1
order: [flow, baseline, primary, adjusted, imputed, symptoms, exacerbation, lung_function, secondary]

datasets:
  screened:
    path: data/raw/export.csv
    id: patient
    subjects: patients
    columns:
      site: {levels: {1: North, 2: South, 3: East, 4: West}}
      excluded:
        levels: {0: no, 1: did not meet the criteria, 2: declined, 3: other reasons}
      randomised: {levels: {0: no, 1: yes}}
      arm: {levels: {0: usual care, 1: programme}, label: treatment}
      sex: {levels: {1: female, 2: male}}
      age: {unit: years}
      bmi: {label: BMI, unit: kg/m²}
      smoking: {levels: {1: never, 2: former, 3: current}}
      admitted_before: {levels: {0: no, 1: yes}, label: admission in the past year}
      fev1_0: {label: FEV₁ at baseline, unit: "% predicted"}
      score_0: {label: symptom score at baseline, unit: points}
      received: {levels: {0: no, 1: yes}, label: the allocated care}
      left: {levels: {0: no, 1: withdrew consent, 2: lost to follow-up, 3: died}}
      readmitted: {levels: {0: no, 1: yes}, label: readmission within 90 days}
      emergency: {levels: {0: no, 1: yes}, label: emergency visit}
      steroids: {levels: {0: no, 1: yes}, label: course of steroids}
      antibiotics: {levels: {0: no, 1: yes}, label: course of antibiotics}
      fall: {levels: {0: no, 1: yes}}
      walk: {label: six-minute walk, unit: m}
      fev1_3: {label: FEV₁ at 3 months, unit: "% predicted"}
      anxiety: {label: anxiety score, unit: points}
      score_1: {label: symptom score at 1 month, unit: points}
      score_3: {label: symptom score at 3 months, unit: points}
      score_6: {label: symptom score at 6 months, unit: points}
      days: {label: time to first exacerbation, unit: days}
      status: {levels: {0: censored, 1: exacerbation, 2: death}}
  randomised:
    from: screened
    where: randomised == "yes"
    derive: {age_band: "cut(age, 65, 75)"}
    columns:
      age_band: {label: age group}
      left: {label: follow-up status}
  visits:
    from: randomised
    stack: {columns: {score_1: 1, score_3: 3, score_6: 6}, as: month, value: score}
    columns:
      score: {label: symptom score, unit: points}

analyses:
  flow:
    kind: flow
    title: Participant flow
    data: screened
    group: arm
    steps:
      - label: assessed for eligibility
      - label: randomised
        where: randomised == "yes"
        reasons: excluded
      - label: received the allocated care
        where: received == "yes"
        aside: true
      - label: analysed for the primary outcome
        where: "!is.na(readmitted)"
        excluded: not followed for 90 days
        reasons: left

  baseline:
    kind: describe
    title: Baseline characteristics
    data: randomised
    columns: [age, sex, bmi, smoking, admitted_before, fev1_0, score_0, site]
    group: arm
    manuscript: {figures: none}

  primary:
    kind: two_groups
    title: Primary outcome
    data: randomised
    outcome: readmitted
    group: arm

  adjusted:
    kind: logistic_model
    title: Primary outcome, adjusted
    data: randomised
    formula: readmitted ~ arm + admitted_before + age + site
    measure: risk_ratio
    subgroups: [sex, age_band, admitted_before]

  imputed:
    kind: logistic_model
    title: Primary outcome, with missing values imputed
    data: randomised
    where: left != "died"
    formula: readmitted ~ arm + admitted_before + age + site
    measure: risk_ratio
    impute: {sets: 20, using: [score_0, score_1, fev1_0]}

  symptoms:
    kind: linear_model
    title: Symptoms over six months
    data: visits
    formula: score ~ arm * month + score_0
    repeated: {visit: month, subject: patient}

  exacerbation:
    kind: survival
    title: Time to the first exacerbation
    data: randomised
    formula: Surv(days, status) ~ arm + admitted_before + strata(site)
    focus: arm
    event: exacerbation
    censored: censored
    at: [180, 365]

  lung_function:
    kind: linear_model
    title: Lung function, for non-inferiority
    data: randomised
    formula: fev1_3 ~ arm + ns(fev1_0, 3)
    margin: 3
    better: higher

  secondary:
    kind: two_groups
    title: Secondary outcomes
    data: randomised
    outcomes: [emergency, steroids, antibiotics, fall, walk, anxiety]
    group: arm
