"""The drift model's results beside others'. Their numbers are references, and never our results."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from hpolab.analysis import statistics, verdicts
from hpolab.analysis.statistics import Estimate
from hpolab.analysis.verdicts import Claim
from hpolab.experiments.cheung.paper import FORESTS
from hpolab.experiments.drift.protocol import DELAYS, HELD_OUT
from hpolab.reporting.tables import configurations

REPOSITORY = "the repository qewr1234/PHM-2018"
REFERENCES = {
    "cheung": ("Cheung et al.'s best forest", FORESTS.score("gp", "test_mse"), None),
    "di": ("Di, Jia and Lee 2017, the challenge's best", 7.07, None),
    "liu": ("Liu et al. 2022, a fusion network", 6.36, None),
    "repository": ("qewr1234/PHM-2018, the better of its two fold seeds", 6.196, 5.978),
}
"""Test and validation MSE. All but Cheung et al.'s are second-hand."""
STREAMING = {"no_delay": ("no delay", 9.26), "one_hour": ("a delay of one hour", 12.90)}
"""Second-hand, as the repository reports them."""

PARTS = {
    "moments": "Each sensor's mean and deviation",
    "levels": "Each sensor's mean and deviation while it is on",
    "totals": "Each sensor's integral, and the time for which it is on",
    "timing": "When each sensor comes on, and for how long",
    "ramps": "Each sensor's slope",
    "extremes": "Each sensor's least and greatest reading",
    "preston": "Pressure × rotation, as in Preston's law of polishing",
    "wear": "Likeness in the wear counters",
    "tags": "Likeness of runs that share a wafer or a stage",
    "radial": "A non-linear kernel on the sensors' summaries",
    "relevance": "A weight of its own for each summary",
    "sharing": "Recipes learn from each other",
    "heavy_tails": "Outlying labels count for less",
    "scaling": "How the summaries are scaled",
    "time_scales": "The number of scales of likeness in time",
}
"""What each part of a design is."""

Scores = Mapping[str, Any]


def mse(errors: Any) -> Estimate:
    return statistics.paired(np.mean, np.square(errors))


def streamed_mse(scores: Scores, delay: str) -> Estimate:
    """Whole days are resampled, since a stream's errors come in spells."""
    days = pd.Series(np.square(scores[delay])).groupby(np.array(scores["days"]))
    return statistics.ratio(days.sum(), days.size())


def comparison(final: Scores) -> pd.DataFrame:
    rows = {
        f"{source} (reference{'' if id == 'cheung' else ', second-hand'})": [f"{test:g}", f"{validation or ''}"]
        for id, (source, test, validation) in REFERENCES.items()
    }
    rows["The drift model (ours)"] = [f"{mse(final[f'{split}_errors']):.2f}" for split in reversed(HELD_OUT)]
    return pd.DataFrame(rows, index=["Test MSE", "Validation MSE"]).T.rename_axis("Method")


def coverage(final: Scores) -> pd.DataFrame:
    rows = {}
    for split in HELD_OUT:
        widths = np.array(final[f"{split}_half_widths"])
        inside = statistics.share(int((final[f"{split}_errors"] <= widths).sum()), len(widths))
        covered = Estimate(*(100 * share for share in inside))
        rows[split] = {"Covered (%)": f"{covered:.1f}", "Mean half-width": widths.mean()}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Split")


def reductions(design: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The design, and the design less each of its parts."""
    less: dict[str, dict[str, Any]] = {
        f"without {name}": {name: False} for name, value in design.items() if value is True
    }
    less["without time"] = {"time_scales": 0}
    less["without any sensor"] = dict.fromkeys(
        ["moments", "levels", "totals", "timing", "ramps", "extremes", "preston"], False
    )
    return {"the whole design": dict(design)} | {label: {**design, **change} for label, change in less.items()}


def ablation(scores: pd.DataFrame) -> pd.DataFrame:
    squared = np.square(scores["errors"].tolist())
    changes = ["", *(f"{statistics.difference(errors, squared[0]):+.2f}" for errors in squared[1:])]
    meanings = [PARTS.get(label.removeprefix("without "), "") for label in scores["label"]]
    columns = {"CV-MSE": scores["value"].to_numpy(), "Change (95%)": changes, "What is left out": meanings}
    return pd.DataFrame(columns, scores["label"].rename("Model"))


def designs(challenge: Scores, stream: Scores, order: list[str]) -> pd.DataFrame:
    return configurations({"For the challenge": challenge, "For the stream": stream}, order)


def streaming(scores: Scores) -> pd.DataFrame:
    rows = {
        title.capitalize(): {"Reference, second-hand": f"{theirs:.2f}", "Ours": f"{streamed_mse(scores, delay):.2f}"}
        for delay, (title, theirs) in STREAMING.items()
    }
    return pd.DataFrame(rows).rename_axis("MSE")


def claims(final: Scores, forest: pd.DataFrame, streamed: Scores) -> Iterator[Claim]:
    theirs = np.square(forest["test_errors"].tolist())
    ours = np.tile(np.square(final["test_errors"]), (len(theirs), 1))  # The drift model has no seed.
    yield verdicts.comparison(
        "record.beats_forest",
        "The drift model beats Cheung et al.'s best forest, re-trained",
        statistics.crossed_difference(ours, theirs),
        "Difference in test MSE, with the noise of the forest's seeds and of the test runs",
        below=0,
        paper="",
    ).under("The drift model beats Cheung et al.'s best forest", "comparison", "on test")
    best = min(test for _, test, _ in REFERENCES.values())
    for id, (source, test, _) in REFERENCES.items():
        basis = (
            "" if id == "cheung" else "Their figure is second-hand. "
        ) + "Our test MSE, by a bootstrap over the test runs"
        yield verdicts.comparison(
            f"record.beats_{id}", f"It beats {source}", mse(final["test_errors"]), basis, below=test, paper=f"{test:g}"
        ).under("The drift model beats the best public figure" if test == best else "", "comparison", "on test")
    for delay, (title, reference) in STREAMING.items():
        yield verdicts.comparison(
            f"record.streaming_{delay}",
            f"Streaming with {title}, it beats {REPOSITORY}",
            streamed_mse(streamed, delay),
            "Their figure is second-hand. Our MSE of the later runs, by a bootstrap over days",
            below=reference,
            paper=f"{reference:g}",
        ).under("In a stream, the drift model beats the best public figure", "streaming", f"with {title}")


def findings(final: Scores, streamed: Scores) -> list[str]:
    test, best = mse(final["test_errors"]), min(test for _, test, _ in REFERENCES.values())
    certainty = "outside" if test.high < best or test.low > best else "inside"
    covered = np.less_equal(final["test_errors"], final["test_half_widths"]).mean()
    prompt, delayed = (streamed_mse(streamed, delay).value for delay in DELAYS)
    return [
        "The drift model predicts a wafer's removal rate from wafers polished near it in time or in wear. It has "
        f"a [test MSE of {test.value:.2f}](#comparison) (95% interval: {test.interval('.2f')}), where Cheung et al.'s "
        f"best forest has {REFERENCES['cheung'][1]:g}. The best figure that we know of from others, at second hand, is "
        f"{best:g}, which lies {certainty} our interval. The model's [90% prediction intervals](#coverage) cover "
        f"{covered:.1%} of the test runs.",
        f"A factory can learn only from the past. [On those terms](#streaming) the MSE is {prompt:.2f}, or "
        f"{delayed:.2f} if a wafer's measurement takes an hour; others report "
        f"{' and '.join(f'{theirs:.2f}' for _, theirs in STREAMING.values())}. These figures are of the "
        f"{len(streamed['days']):,} later runs of all three splits, so they cannot be compared with the test MSE.",
    ]
