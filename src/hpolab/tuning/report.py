"""What tuning on a user's data shows, on its own page and in a notebook."""

import base64
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from hpolab.analysis import statistics
from hpolab.optimizers.space import Config
from hpolab.reporting import html, prediction_figures
from hpolab.reporting.style import NEUTRAL, SPARE_COLOURS, as_png, literal, panels, value_axis
from hpolab.tuning import assessment, candidates, splits
from hpolab.tuning.assessment import rmse
from hpolab.tuning.problem import Problem

TUNED, SHOWN_CHANNELS, FEW_RUNS = "The tuned model", 20, 30


@dataclass
class Results:
    problem: Problem
    split: splits.Split
    trials: pd.DataFrame
    config: Config
    scores: Mapping[str, Any]
    """From ``assess``: of ``tuned``, and of untuned models by name."""

    def __post_init__(self) -> None:
        labels, held_out = self.problem.labels, self.split.held_out
        mean = labels[self.split.development].mean()
        predictions = {TUNED: self.scores["tuned"]["predictions"], "Predict the mean": mean}
        predictions["The previous run's label"] = np.append(mean, labels)[held_out]
        for name in candidates.NAMES.keys() & self.scores.keys():
            predictions[f"Untuned {candidates.NAMES[name]}"] = self.scores[name]["predictions"]
        self._measured = labels[held_out]
        self._errors = {
            name: np.subtract(predictions[name], self._measured)
            for name in [TUNED, *sorted(predictions.keys() - {TUNED})]
        }
        self._gains = {
            name: statistics.paired(lambda a, b, axis: rmse(a, axis) - rmse(b, axis), errors, self._errors[TUNED])
            for name, errors in self._errors.items()
            if name != TUNED
        }

    def findings(self) -> list[str]:
        errors, count = self._errors[TUNED], len(self._measured)
        groups: dict[str, list[str]] = {}
        for name, gain in self._gains.items():
            verb = "It beats" if gain.low > 0 else "It is worse than" if gain.high < 0 else "It cannot be told from"
            groups.setdefault(verb, []).append(f"{name[0].lower()}{name[1:]} ({rmse(self._errors[name]):.4g})")
        sentences = [
            f"From {len(self.trials):,} trials, the choice is a {candidates.NAMES[self.config['model']]}. On "
            f"{splits.DESCRIPTIONS[self.split.kind]}, {count:,} that the search never saw, it predicts "
            f"{self.problem.target} with an RMSE of {rmse(errors):.4g} and an MAE of {np.abs(errors).mean():.4g}.",
            " ".join(f"{verb}: {'; '.join(names)}." for verb, names in groups.items()),
        ]
        if not self._gains["Predict the mean"].low > 0:
            sentences.append(
                "So these data do not show that the readings predict the target. Do not rely on this model."
            )
        if count < FEW_RUNS:
            sentences.append(f"With only {count} held-out runs, the error and the 90% intervals are rough.")
        return sentences

    def tables(self) -> Iterator[tuple[str, pd.DataFrame, str]]:
        rows = {
            name: {
                "RMSE (95%)": f"{statistics.paired(rmse, errors):.4g}",
                "MAE": f"{np.abs(errors).mean():.4g}",
                "RMSE less the tuned model's (95%)": f"{self._gains[name]:+.3g}" if name in self._gains else "",
            }
            for name, errors in self._errors.items()
        }
        yield (
            "errors",
            pd.DataFrame(rows).T.rename_axis("Predictor"),
            f"Error on the held-out runs. It is in the units of {self.problem.target}, with bootstrap intervals. The "
            "previous run's label may itself be a held-out one, which no model gets to see.",
        )
        chosen = pd.DataFrame({"Value": {name: str(value) for name, value in self.config.items()}})
        yield "configuration", chosen.rename_axis("Setting"), "The chosen configuration."

    def figures(self) -> Iterator[tuple[str, Figure, str]]:
        tuned, target = self.scores["tuned"], literal(self.problem.target)
        half_widths = assessment.interval_factor(tuned, self._measured) * np.array(tuned["scales"])
        yield (
            "predicted",
            prediction_figures.predicted_against_measured(tuned["predictions"], self._measured, half_widths, target),
            "Predicted against measured. Each dot is a held-out run. The intervals are sized on these runs, so 90% "
            "hold here by construction; on new runs they hold as far as those are like these.",
        )
        yield (
            "importance",
            self._importance(target),
            "Channel importance. The rise in held-out RMSE when each run takes the channel from another run. "
            "Channels that repeat each other share their importance, or hide it.",
        )
        yield (
            "search",
            self._progress(target),
            f"Progress of the search. Each dot is a trial, scored within {len(self.split.searched):,} of the runs that "
            f"are not held out; {self.trials['value'].isna().sum():,} trials failed or ran out of time.",
        )

    def _importance(self, target: str) -> Figure:
        names = list(map(literal, self.problem.runs.channels))
        rises = pd.Series(self.scores["tuned"]["importance"], names).nlargest(SHOWN_CHANNELS)
        figure, (axes,) = panels(height=1 + 0.22 * len(rises))
        axes.barh(range(len(rises)), rises, color=NEUTRAL, tick_label=rises.index)
        axes.set(xlabel=f"Rise in the RMSE of {target}", ylim=(len(rises) - 0.5, -0.5))
        return figure

    def _progress(self, target: str) -> Figure:
        figure, (axes,) = panels()
        number, values = np.arange(1, len(self.trials) + 1), self.trials["value"]
        top = min(values.max(), 10 * values.min())
        palette = dict(zip(candidates.NAMES.values(), SPARE_COLOURS, strict=False))
        models = self.trials["model"].map(candidates.NAMES).rename("Model")
        sns.scatterplot(x=number, y=values.clip(upper=top), hue=models, style=models, palette=palette, s=22, ax=axes)
        axes.step(number, values.cummin().ffill(), where="post", color="black", linewidth=1)
        value_axis(axes, values.min(), top)
        axes.set(xlabel="Trial", ylabel=f"RMSE of {target}")
        sns.move_legend(axes, "upper left", bbox_to_anchor=(1, 1))
        return figure


def page(results: Results) -> str:
    errors, configuration = (
        html.render("table", table=html.table(table), caption=caption, mark="", link="")
        for _, table, caption in results.tables()
    )
    figures = [
        html.render("figure", image=base64.b64encode(as_png(figure)).decode(), caption=caption, link="")
        for _, figure, caption in results.figures()
    ]
    return html.page(
        "tuning.html", problem=results.problem, findings=results.findings(), parts=[errors, *figures, configuration]
    )
