"""The terms that pages use. A page defines those that occur in it, and links each from where it first does."""

TERMS = {
    "hyper-parameter": "A setting that is chosen before a model is trained, such as the depth of a forest's trees.",
    "configuration": "One value for each hyper-parameter.",
    "trial": "Training and scoring one configuration. A search is a series of trials, proposed by an optimizer.",
    "Bayesian search": "A search that fits a statistical model to its trials so far, and lets it choose the next.",
    "surrogate": "An optimizer's cheap model of how the score depends on the configuration.",
    "GP": "Gaussian process: a smooth surrogate that also says how unsure it is. As an optimizer's name, it tries "
    "next the configuration with the lowest plausible error (the lower confidence bound).",
    "GP-EI": "A search by a Gaussian process that tries next the configuration with the largest expected improvement.",
    "GP-PI": "A search by a Gaussian process that tries next the configuration most likely to be an improvement.",
    "SMAC": "Sequential model-based algorithm configuration: a Bayesian search whose surrogate is a random forest.",
    "MARS": "Multivariate adaptive regression splines: a surrogate of straight pieces, and the search that uses it.",
    "TPE": "Tree-structured Parzen estimator, the default optimizer of the Optuna library.",
    "Frugal": "This project's own optimizer, which weighs what a trial may gain against what it will cost.",
    "MLP": "Multi-layer perceptron: a plain neural network.",
    "SVM": "Support vector machine, a classifier with few hyper-parameters.",
    "MSE": "Mean squared error of the predictions. Lower is better.",
    "RMSE": "Root mean squared error, in the units of what is predicted. Lower is better.",
    "MAE": "Mean absolute error, in the units of what is predicted. Lower is better.",
    "seed": "The number that fixes the random choices of a training or search. Another seed gives a fresh repeat.",
    "bootstrap": "Drawing from the results at random, many times, to see how much a figure could vary by chance.",
    "functional ANOVA": "Splitting the variation of the score into shares, one for each hyper-parameter.",
}
"""For any page."""

RESEARCH_TERMS = TERMS | {
    "GPyOpt": "The Python library that runs the searches by Gaussian processes.",
    "Human": "The untuned or hand-tuned configuration that a paper compares its searches with.",
    "MNIST": "A standard set of 70,000 images of handwritten digits.",
    "dropout": "Switching off a random share of a network's units at each step of training, against overfitting.",
    "CV-MSE": "The mean squared error in cross-validation on the training data.",
    "validation": "The data on which a search compares configurations. The test data only judges its winner.",
    "regret": "How far the best score of a search still lies above the best score that is possible.",
    "landscape": "The table of the scores of every configuration in a search space.",
    "ablation": "Changing or removing one part at a time, to see what each is worth.",
}
"""For the notebooks' pages. In a report on a user's machine, a word such as "dropout" may mean something else."""
