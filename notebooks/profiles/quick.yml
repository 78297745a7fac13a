# Everything from the raw data, with smaller searches. Published configurations keep their full size.
stand_in: true
notebooks:
  01_phm_random_forest:
    cpu_minutes: 2.5
    parameters:
      budget: 24
      n_initial: 4
      repeats: 1
      training_share: 0.1
      seeds: 3
      smac_facade: hyperparameter
  02_phm_mlp:
    cpu_minutes: 5.5
    parameters:
      budget: 18
      n_initial: 4
      repeats: 1
      training_share: 0.25
      seeds: 1
      smac_facade: hyperparameter
      search_epochs: 5
      ablation_steps: 4
      cross_validate: false
  03_svm_digits:
    cpu_minutes: 1
    parameters:
      budget: 24
      n_initial: 4
      repeats: 3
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
  07_your_data:
    cpu_minutes: 0.7
    parameters:
      budget: 24
      n_initial: 6
