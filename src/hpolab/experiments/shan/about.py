"""The paper, as the index tells of it."""

from hpolab.experiments.shan import claims
from hpolab.lab.paper import Paper

PAPER = Paper(
    name="Shan",
    authors="Shan",
    title="Theory and Practice of Super Parameter Optimization for Machine Learning Algorithm",
    year=2020,
    topic="a cheaper model to guide the search",
    gist="says that a search guided by regression splines (MARS) tunes as well as one guided by a Gaussian process, "
    "in much less time.",
    claimed=(
        "A Bayesian search usually relies on a Gaussian process, which gets slow as the trials pile up, and which is "
        "sensitive to its kernel: the rule for how alike two configurations are. The paper replaces it with "
        "multivariate adaptive regression splines (MARS), a model made of straight pieces.",
        "It tunes two readers of handwritten digits, a support vector machine (SVM) and a neural network on the MNIST "
        "images. It reports that MARS finds configurations that are no worse, and is much more efficient. Its text "
        "gives no numbers, so we take “no worse” to mean within "
        f"{claims.NO_WORSE:g} percentage points of error, and “much faster” to mean at least {claims.MUCH_FASTER:g} "
        "times as fast. We run the Gaussian processes with the GPyOpt library, both as it comes and sped up.",
    ),
    headlines=(
        claims.IS_NO_WORSE,
        claims.SUGGESTS_FASTER,
        claims.SEARCHES_FASTER,
        claims.STAYS_CHEAP,
        claims.KERNEL_MATTERS,
    ),
)

MEANINGS = {
    "delta": "Bandwidth δ of the kernel",
    "C": "Penalty on misread training images",
    "units": "Units in the hidden layer",
    "solver": "Method of training",
    "activation": "Activation of the hidden layer",
}
"""Of the hyper-parameters."""
