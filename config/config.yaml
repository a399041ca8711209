# yaml-language-server: $schema=config.schema.json
# The example study, with every kind of analysis. data/raw/README.md gives each table's source.
title: An example study
seed: 1
order: [pr_change, penguin_mass, exam_scores, penguin_model, passengers, survival_screen,
        port_adjusted, survival_odds, attacks, asthma_control, metabolisers,
        testosterone_predictors, ferritin_limits]

datasets:
  trial:
    path: data/raw/trial.csv
    subjects: patients
    columns:
      Medicine: {levels: {s: standard drug, T: test drug}, label: medicine}
      PRdelta: {label: change in PR interval, unit: ms}
  exams:
    path: data/raw/exams.csv
    subjects: pupils
    columns:
      Score: {label: exam score, unit: points}
      Grade: {label: grade}
      Gender: {levels: {F: girls, M: boys}, label: gender}
  penguins:
    path: data/raw/penguins.csv
    subjects: penguins
    columns:
      body_mass_g: {label: body mass, unit: g}
      flipper_length_mm: {label: flipper length, unit: mm}
  titanic:
    path: data/raw/titanic.csv
    subjects: passengers
    columns:
      Survived: {levels: {0: died, 1: survived}, label: survival}
      Pclass: {levels: {1: first, 2: second, 3: third}, label: class}
      Sex: {label: sex}
      Age: {label: age, unit: years}
      SibSp: {label: siblings or spouses aboard}
      Parch: {label: parents or children aboard}
      Ticket: {type: factor}
      Fare: {label: fare, unit: £}
      Embarked: {levels: {C: Cherbourg, Q: Queenstown, S: Southampton}, label: port}
  asthma:
    path: data/raw/asthma.csv
    id: patient
    subjects: patients
    columns:
      arm: {levels: {0: placebo, 1: inhaler}, label: treatment}
      age: {unit: years}
      years: {label: time in the trial, unit: person-years}
      control: {levels: {1: poor, 2: partial, 3: good, 4: complete}, label: asthma control}
  hormones:
    path: data/raw/hormones.csv
    subjects: men
    columns:
      testosterone: {unit: nmol/L}
      SHBG: {unit: nmol/L}
      albumin: {unit: g/L}
      age: {unit: years}
      smoking: {levels: [never, former, current]}
      alcohol: {unit: units/week}
      FSH: {unit: IU/L}
      LH: {unit: IU/L}
  ferritin:
    path: data/raw/ferritin.csv
    subjects: healthy adults
    columns:
      ferritin: {label: serum ferritin, unit: µg/L}
  enzyme:
    path: data/raw/enzyme.csv
    subjects: people
    columns:
      activity: {label: enzyme activity, unit: U/mL}

analyses:
  pr_change:
    kind: two_groups
    title: PR interval under two drugs (constructed from published summaries)
    data: trial
    outcome: PRdelta
    group: Medicine
    margin: 2
    better: higher
    priors:
      flat: {mean: flat, sd: flat}
      weak: {mean: "normal(0, 10000)", sd: "half_cauchy(5)"}

  penguin_mass:
    kind: two_groups
    title: Body mass of Adélie and Chinstrap penguins
    data: penguins
    outcome: body_mass_g
    group: species
    levels: [Adelie, Chinstrap]
    scale: log
    equivalence: 1.1

  exam_scores:
    kind: linear_model
    title: Exam scores by grade and gender (constructed from published summaries)
    data: exams
    formula: Score ~ Grade * Gender

  penguin_model:
    kind: linear_model
    title: Body mass of penguins by species, sex and size
    data: penguins
    formula: body_mass_g ~ species * sex + flipper_length_mm
    covariance: hc3

  passengers:
    kind: describe
    title: The Titanic's passengers
    data: titanic
    columns: [Sex, Age, Pclass, Fare, Embarked]
    group: Survived

  survival_screen:
    kind: independence
    title: What went with survival on the Titanic
    data: titanic
    outcome: Survived
    event: survived

  port_adjusted:
    kind: independence
    title: Port of embarkation, given sex and class
    data: titanic
    outcome: Survived
    event: survived
    features: [Embarked]
    adjust_for: [Sex, Pclass]

  survival_odds:
    kind: logistic_model
    title: Odds of surviving the Titanic
    data: titanic
    formula: Survived ~ Age + Sex * Pclass
    event: survived

  attacks:
    kind: count_model
    title: Asthma attacks with an inhaler or placebo (simulated)
    data: asthma
    formula: attacks ~ arm + age
    focus: arm
    exposure: years

  asthma_control:
    kind: ordinal_model
    title: Control of asthma with an inhaler or placebo (simulated)
    data: asthma
    formula: control ~ arm + age
    focus: arm

  metabolisers:
    kind: mixture
    title: Slow, intermediate and fast metabolisers (simulated)
    data: enzyme
    outcome: activity

  testosterone_predictors:
    kind: stability
    title: Which hormones predict testosterone? (simulated)
    data: hormones
    formula: testosterone ~ SHBG + albumin + age + smoking + alcohol + FSH + LH
    outliers: {rule: studentized, threshold: 3}
    selection: backward_bic

  ferritin_limits:
    kind: reference_interval
    title: Reference intervals of serum ferritin by sex (simulated)
    data: ferritin
    outcome: ferritin
    partition_by: sex

  mass_variability:
    kind: bootstrap
    title: How much body mass varies among Gentoo penguins
    data: penguins
    outcome: body_mass_g
    statistic: cv
    where: {species: [Gentoo]}
