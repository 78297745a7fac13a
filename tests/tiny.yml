# Every notebook at a size for tests.
stand_in: true
notebooks:
  01_phm_random_forest:
    parameters:
      {budget: 4, n_initial: 2, repeats: 1, training_share: 0.1, seeds: 1, folds: 2, smac_facade: hyperparameter,
       from_landscape: true}
  02_phm_mlp:
    cpu_minutes: 2
    parameters:
      {budget: 3, n_initial: 2, repeats: 1, training_share: 0.1, seeds: 1, smac_facade: hyperparameter,
       epochs: 1, search_epochs: 1, frugal_budget: 5, frugal_repeats: 1, short_budget: 2, short_repeats: 2,
       ablation_steps: 0, cross_validate: false, optimizers: [gp-lcb, random]}
  03_svm_digits:
    parameters: {budget: 5, n_initial: 3, repeats: 3, test_share: 0.8, shorter_budgets: [4]}
  04_mlp_mnist:
    parameters: {budget: 5, n_initial: 3, repeats: 1, training_images: 200, scoring_images: 200, max_epochs: 3, refit: true}
  05_forest_landscape:
    parameters: {budget: 12, n_initial: 4, repeats: 2, anova_repeats: 1, retrain: false, stock_repeats: 1,
                 optimizers: [random, frugal, gp-lcb]}
  06_phm_record:
    parameters: {budget: 2, n_initial: 2, training_share: 0.2, folds: 2, refit_days: 30}
  07_your_data:
    parameters: {budget: 2}
  08_turbofans:
    parameters: {budget: 1, training_units: 3, fleets: [FD002]}
