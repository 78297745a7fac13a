"""The paper, as the index tells of it."""

from hpolab.experiments.cheung import paper
from hpolab.lab.paper import Paper

PAPER = Paper(
    name="Cheung et al.",
    authors="Cheung, Zhang, Liu, Yang and Goh",
    title="Automated Hyper-parameter Tuning for Machine Learning Models in Machine Health Prognostics",
    year=2018,
    link="https://www.phmpapers.org/index.php/phmconf/article/download/490/phmc_18_490",
    topic="tuning models of a wafer polisher",
    gist="say that automatic tuning beats a person's choice (“Human”), and that a Bayesian search, which learns from "
    "its trials, beats a random one.",
    claimed=(
        "The paper predicts how fast a machine polishes silicon wafers from its sensor readings, with random forests "
        "and with small neural networks (MLPs). Models are compared by their mean squared error (MSE): a search picks "
        "its winner on validation data, and test data that it never saw then judges that winner.",
        "It runs three searches. Two are Bayesian, which means that they fit a model to their trials so far and let "
        "it choose the next: GP uses a Gaussian process, and SMAC a random forest. The third picks at random. The "
        "authors report that all three beat “Human”, a configuration chosen without any search; that the Bayesian "
        "searches beat random search and get there sooner; and that GP is the steadiest, with the fewest poor trials. "
        "They also see the test error fall along with the validation error, and their best networks use no dropout.",
    ),
    headlines=(
        paper.SCORES,
        paper.BEATS_HUMAN,
        paper.BEATS_RANDOM,
        paper.CONVERGES_SLOWLY,
        paper.STEADIEST,
        paper.TEST_FOLLOWS,
        paper.NO_DROPOUT,
    ),
)

MEANINGS = {
    "num_blocks": "Blocks per run",
    "block_length": "Time steps in a block",
    "n_trees": "Trees in the forest",
    "max_features": "Features that a split may try",
    "max_depth": "Depth limit of a tree",
    "min_split": "Fewest rows to split",
    **{f"hidden_{layer}": f"Units in hidden layer {layer}" for layer in (1, 2)},
    **{f"activation_{layer}": f"Activation of hidden layer {layer}" for layer in (1, 2)},
    "activation_3": "Activation of the output",
    **{f"keep_{layer}": f"Share of layer {layer} that dropout keeps" for layer in (1, 2)},
    "batch_size": "Blocks per step of training",
    "learning_rate": "Size of the first steps",
    "decay": "How fast the steps shrink",
    "momentum": "Share of a step that carries over",
}
"""Of the hyper-parameters."""
