# The full protocol. Trials that are in data/records are read from there.
records: true
notebooks:
  01_phm_random_forest:
    cpu_minutes: 170
    parameters:
      budget: 200
      n_initial: 10
      repeats: 1
      training_share: 1.0
      seeds: 3
      smac_facade: algorithm-configuration
  02_phm_mlp:
    cpu_minutes: 840
    parameters:
      budget: 200
      n_initial: 10
      repeats: 1
      training_share: 1.0
      seeds: 3
      smac_facade: algorithm-configuration
      search_epochs: 60
      short_budget: 90
      short_repeats: 5
      frugal_budget: 285
      frugal_repeats: 1
      ablation_steps: 13
      cross_validate: true
  03_svm_digits:
    cpu_minutes: 48
    parameters:
      budget: 50
      n_initial: 6
      repeats: 100
      shorter_budgets: [20, 30, 40]
  04_mlp_mnist:
    cpu_minutes: 340
    parameters:
      budget: 30
      n_initial: 8
      repeats: 15
      training_images: 10000
      scoring_images: 10000
      max_epochs: 200
      refit: true
  05_forest_landscape:
    cpu_minutes: 56
    parameters:
      budget: 200
      n_initial: 10
      repeats: 20
      anova_repeats: 5
      stock_repeats: 10
      retrain: true
  06_phm_record:
    cpu_minutes: 21
    parameters:
      budget: 48
      n_initial: 10
      training_share: 1.0
      folds: 5
  07_your_data:
    cpu_minutes: 1
    parameters:
      budget: 60
  08_turbofans:
    cpu_minutes: 12
    parameters:
      budget: 12
      training_units: 260
