# Smaller searches, or searches of the landscape. Published configurations keep their full size.
stand_in: true
notebooks:
  01_phm_random_forest:
    cpu_minutes: 2.3
    parameters:
      budget: 200
      n_initial: 10
      repeats: 1
      training_share: 1.0
      seeds: 3
      smac_facade: algorithm-configuration
      from_landscape: true
    on_stand_in: {budget: 24, n_initial: 4, training_share: 0.1, smac_facade: hyperparameter}
  02_phm_mlp:
    cpu_minutes: 4
    parameters:
      budget: 18
      n_initial: 4
      repeats: 1
      training_share: 0.25
      seeds: 1
      smac_facade: hyperparameter
      search_epochs: 5
      short_budget: 8
      short_repeats: 1
      frugal_budget: 8
      frugal_repeats: 1
      ablation_steps: 4
      cross_validate: false
  03_svm_digits:
    cpu_minutes: 1
    parameters:
      budget: 24
      n_initial: 4
      repeats: 3
      shorter_budgets: [12]
  04_mlp_mnist:
    cpu_minutes: 1.5
    parameters:
      budget: 12
      n_initial: 4
      repeats: 3
      training_images: 1000
      scoring_images: 2000
      max_epochs: 20
      refit: false
  05_forest_landscape:
    cpu_minutes: 1
    parameters:
      budget: 60
      n_initial: 10
      repeats: 3
      anova_repeats: 1
      stock_repeats: 0
      retrain: false
  06_phm_record:
    cpu_minutes: 2
    parameters:
      budget: 16
      n_initial: 4
      training_share: 0.2
      folds: 2
      # The winners of the paper profile's searches.
      design:
        {moments: true, levels: false, totals: true, timing: false, ramps: false, extremes: true, preston: true, wear: true,
         tags: true, radial: false, relevance: true, sharing: true, heavy_tails: true, scaling: both, time_scales: 4}
      streaming_design:
        {moments: false, levels: false, totals: true, timing: true, ramps: true, extremes: false, preston: false, wear: true,
         tags: false, radial: false, relevance: true, sharing: false, heavy_tails: true, scaling: clipped, time_scales: 2}
  07_your_data:
    cpu_minutes: 0.7
    parameters:
      budget: 24
  08_turbofans:
    cpu_minutes: 0.7
    parameters:
      budget: 1
      training_units: 20
