"""What tuning on a user's data shows, on its own page and in a notebook."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hpolab.reporting import html, prediction_figures
from hpolab.tuning import candidates
from hpolab.tuning.assessment import Results
from hpolab.tuning.families import FAMILIES
from hpolab.tuning.findings import TUNED, compared, findings


def tables(results: Results) -> Iterator[tuple[str, pd.DataFrame, str]]:
    """Each with a name and a caption."""
    problem, held_out = results.job.problem, results.job.split.held_out
    metric = _capital(problem.target.metric)
    rows = {
        name: {
            f"{metric} (95% interval)": f"{error:.4g}",
            "Difference from the tuned model": f"{excess:+.3g}" if name != TUNED else "",
        }
        for name, (error, excess) in compared(results).items()
    }
    yield (
        "errors",
        pd.DataFrame(rows).T.rename_axis("Predictor"),
        f"Error on the held-out {problem.target.noun}. The intervals are a bootstrap's. The baselines use no readings, "
        "but one that uses the previous run's label sees held-out labels, as no model does.",
    )
    yield from problem.target.tables(results.columns, problem.labels[held_out], problem.runs[held_out])
    yield (
        "members",
        _members(results),
        f"The members of the blend. The scored blend was weighed without the held-out {problem.target.noun}. The "
        "saved one was weighed again with them, and refitted to all. A model marked as tuned clearly beat its "
        "family's defaults in the search.",
    )


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _members(results: Results) -> pd.DataFrame:
    problem, choice, final = results.job.problem, results.choice, results.final
    target, labels = problem.target, problem.labels[results.job.split.held_out]
    saved, rows = final.weights_of([model.config for model in choice.models]), []
    for model, weight, saved_weight, outputs in zip(choice.models, choice.weights, saved, results.outputs, strict=True):
        settings = candidates.settings_of(model.config).items()
        tuned = ", ".join(
            f"{name} {value:.3g}" if type(value) is float else f"{name} {value}" for name, value in settings
        )
        rows.append(
            {
                "Model": _capital(candidates.title(model.config)) + ("" if model.is_default else f" (tuned: {tuned})"),
                f"Held-out {target.metric}": f"{target.error(target.predictions(outputs), labels):.4g}",
                "Scored weight": weight,
                "Saved weight": saved_weight,
            }
        )
    table = pd.DataFrame(rows).set_index("Model").sort_values(["Saved weight", "Scored weight"], ascending=False)
    return table[table[["Scored weight", "Saved weight"]].sum(axis=1) > 0]


def figures(results: Results) -> Iterator[tuple[str, Figure, str]]:
    """Each with a name and a caption."""
    problem, split, trials = results.job.problem, results.job.split, results.trials
    target = problem.target
    yield from target.figures(results.columns, problem.labels[split.held_out], problem.runs[split.held_out])
    if results.importance is not None:
        yield (
            "importance",
            prediction_figures.channel_importance(results.importance, target.search_metric),
            f"Channel importance. The rise in the held-out {target.search_metric} of the blend's main members when "
            "each run takes the channel from another run. Channels that repeat each other share their importance, or "
            "hide it.",
        )
    # The kinds of Gaussian process share a mark, or the legend would crowd out the plot.
    families = trials["model"].map({name: family.title.partition(" with ")[0] for name, family in FAMILIES.items()})
    failed = trials["value"].isna().sum()
    failures = f" Trials that failed, and are not drawn: {failed:,}." if failed else ""
    brier = " The root Brier score is the RMSE of the predicted probabilities." if results.job.shape.classes else ""
    yield (
        "search",
        prediction_figures.search_progress(trials["value"], families, target.search_metric),
        f"Progress of the search. Each mark is a trial, scored by cross-validation on {len(np.unique(split.scored)):,} "
        f"examples that are not held out, and the line is the best so far.{brier}{failures}",
    )


def page(results: Results) -> str:
    errors, *others = (
        html.render("table", table=html.table(table), caption=caption, name=name)
        for name, table, caption in tables(results)
    )
    first, *drawn = (html.figure(figure, caption, name) for name, figure, caption in figures(results))
    parts = [errors, first, *others, *drawn]
    return html.page("tuning.html", problem=results.job.problem, findings=findings(results), parts=parts)
