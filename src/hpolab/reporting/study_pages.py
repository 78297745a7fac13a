"""The reports of a user's own study and comparison. Each is one file, and loads nothing."""

import os
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from hpolab import paths
from hpolab.analysis import rivals
from hpolab.analysis.statistics import MIN_SAMPLES, Estimate
from hpolab.analysis.verdicts import SUPPORTED
from hpolab.optimizers.space import Space
from hpolab.reporting import html, study_figures
from hpolab.reporting.names import listing, name

LEADERS, FEW_TRIALS = 10, 30
ENDINGS = {"ok": "succeeded", "stopped": "were stopped early", "failed": "failed"}
HEADINGS = {
    "median": "Median",
    "train_seconds": "Training (s)",
    "suggest_seconds": "Suggestion (s)",
    "failed": "Failed",
}


def study(
    path: str | os.PathLike[str],
    trials: pd.DataFrame,
    coordinates: pd.DataFrame,
    space: Space,
    shares: "pd.Series[float]",
    optimizer: str,
    maximize: bool,
) -> Path:
    leaders = trials.loc[coordinates.index].sort_values("value", ascending=not maximize, kind="stable")[:LEADERS]
    settings = leaders.reindex(columns=list(space.by_name)).map(_cell)
    counts = trials["status"].value_counts()
    ended = [f"{counts[status]:,} {words}" for status, words in ENDINGS.items() if status in counts]
    findings = [
        f"The {'highest' if maximize else 'lowest'} value that {name(optimizer)} found is "
        f"{leaders['value'].iloc[0]:.6g}, in trial {leaders.index[0]}. Of {_count(len(trials), 'trial')}, "
        f"{listing(ended)}. Training them took {trials['train_seconds'].sum():,.1f} seconds."
    ]
    if shares.iloc[0] > 0:
        caveat = " With so few trials, that is a rough estimate." if len(coordinates) < FEW_TRIALS else ""
        findings.append(f"The hyper-parameter that matters most is {shares.index[0]} ({shares.iloc[0]:.0%}).{caveat}")
    ranges = [dimension.describe() for dimension in space.dimensions]
    best = pd.DataFrame({"Best value": settings.iloc[0], "Searched": list(map(study_figures.label_of, ranges))})
    parts = [
        _table(
            best.rename_axis("Hyper-parameter"), "The best configuration. A dash marks an inactive hyper-parameter."
        ),
        _figure(
            study_figures.overview(trials, coordinates, space, maximize),
            "The search, and the value against each hyper-parameter. Each dot is a trial, and the star is the best. "
            "The dots gather where the optimizer looked most.",
        ),
        _figure(
            study_figures.importance(shares),
            "Importance. A random forest is fitted to the trials, and functional ANOVA finds each hyper-parameter's "
            "share of the variation that single hyper-parameters explain.",
        ),
        _table(leaders[["value", "train_seconds"]].map(_cell).join(settings), "The best trials."),
    ]
    if "failed" in counts:
        causes = trials.loc[trials["status"] == "failed", "reason"].value_counts()[:LEADERS]
        parts.append(_table(causes.rename("Trials").rename_axis("Cause").to_frame(), "The commonest failures."))
    return _write(path, "A hyper-parameter search", findings, parts)


def comparison(path: str | os.PathLike[str], trials: pd.DataFrame, maximize: bool, shared_starts: bool) -> Path:
    summary, verdicts = rivals.summary(trials, maximize), rivals.verdicts(trials, maximize)
    seeds, leader = trials["seed"].nunique(), summary.index[0]
    means = [f"{Estimate(*row):.5g}" for row in summary[["mean", "low", "high"]].to_numpy()]
    findings = [
        f"Each optimizer ran with {_count(seeds, 'seed')}, for {_count(trials['trial'].max() + 1, 'trial')} each, "
        f"to find the {'highest' if maximize else 'lowest'} value. {name(leader)} has the best mean, {means[0]}."
    ]
    against = verdicts[verdicts["optimizer"] == leader]
    is_clear = against["verdict"] == SUPPORTED
    for words, rows in [("is better than", against[is_clear]), ("cannot be told from", against[~is_clear])]:
        if len(rows):
            findings.append(f"{name(leader)} {words} {listing(list(map(name, rows['better_than'])))}.")
    if seeds < MIN_SAMPLES:
        findings.append(f"Fewer than {MIN_SAMPLES} seeds give no interval, and decide nothing.")
    results = summary[list(HEADINGS)].map(_cell).rename(columns=HEADINGS)
    results.insert(0, "Mean best value (95% interval)", means)
    claims = {
        f"{name(str(row['optimizer']))} is better than {name(str(row['better_than']))}.": {
            "Lead (95% interval)": f"{Estimate(row['lead'], row['low'], row['high']):.3g}",
            "Verdict": row["verdict"],
        }
        for row in verdicts.to_dict("records")
    }
    starts = " With one seed, all optimizers begin with the same trials." if shared_starts else ""
    parts = [
        _figure(
            study_figures.race(trials, maximize),
            "The best value so far. A line is the median over seeds, and a band its 95% interval, which takes six "
            f"seeds.{starts}",
        ),
        _table(results.rename(index=name).rename_axis("Optimizer"), "Results. Times and failures are per search."),
    ]
    if claims:
        caption = (
            "Verdicts. The lead is the mean difference in the best value, seed by seed, with a bootstrap interval. A "
            "claim is supported if the whole interval is above zero. Each pair is judged alone, so among many pairs "
            "about one in twenty may be supported by chance."
        )
        parts.append(_table(pd.DataFrame(claims).T.rename_axis("Claim"), caption))
    return _write(path, "A comparison of optimizers", findings, parts)


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if pd.isna(value) else f"{value:.6g}"
    return study_figures.label_of(value)


def _table(table: pd.DataFrame, caption: str) -> str:
    return html.render("table", table=html.table(table), caption=caption)


def _figure(figure: Figure, caption: str) -> str:
    return html.figure(figure, caption)


def _write(path: str | os.PathLike[str], title: str, findings: list[str], parts: list[str]) -> Path:
    file = Path(path).expanduser().resolve()
    with paths.replacing(file) as scratch:
        scratch.write_text(html.page("study.html", title=title, findings=findings, parts=parts), encoding="utf-8")
    return file
