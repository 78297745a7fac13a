"""Beyond the paper: how soon searches that stop networks early reach the value that the GP searches end with."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hpolab.analysis.trials import STUDY
from hpolab.experiments.cheung.figures import MSE
from hpolab.reporting.names import duration, name
from hpolab.reporting.style import colour, explain, panels
from hpolab.reporting.trial_figures import stretched_values


class Race:
    """The *level* is the median final value of the rival's searches. The rival is GP, or else the first optimizer."""

    def __init__(self, whole: pd.DataFrame, stepped: pd.DataFrame) -> None:
        trials = pd.concat([whole.query("optimizer != 'frugal'"), stepped], ignore_index=True)
        searches = [trials[column] for column in STUDY]
        self._trials = trials = trials.assign(
            clock=(trials["train_seconds"] + trials["suggest_seconds"]).groupby(searches).cumsum(),
            best=trials["value"].where(trials["status"] == "ok", np.inf).groupby(searches).cummin(),
            stopped=trials["status"] == "stopped",
        )
        self.rival = "gp-lcb" if (trials["optimizer"] == "gp-lcb").any() else str(trials["optimizer"].iloc[0])
        self.level = float(trials[trials["optimizer"] == self.rival].groupby("seed")["best"].min().median())
        self._searches = (
            trials.assign(reached=trials["clock"].where(trials["best"] <= self.level, np.inf))
            .groupby(STUDY, sort=False)
            .agg(
                trials=("trial", "size"),
                stopped=("stopped", "sum"),
                best=("best", "min"),
                seconds=("clock", "max"),
                reached=("reached", "min"),
            )
        )

    def table(self) -> pd.DataFrame:
        """Medians over each optimizer's searches."""
        by_optimizer = self._searches.groupby("optimizer", sort=False)
        medians = by_optimizer.median()
        columns = {
            "Searches": by_optimizer.size(),
            "Trials": medians["trials"].map("{:g}".format),
            "Stopped early": medians["stopped"].map("{:g}".format),
            "CPU time": medians["seconds"].map(duration),
            "Best validation MSE": medians["best"].map("{:.2f}".format),
            "CPU time to the level": medians["reached"].map(lambda at: duration(at) if at < np.inf else "not reached"),
        }
        return pd.DataFrame(columns).rename(index=name).rename_axis("Optimizer")

    def sentence(self) -> str:
        """A search of the rival's that never reaches the level counts with its whole time, which favours it."""
        rival, frugal = self._searches.loc[[self.rival]], self._searches.loc[["frugal"]]
        theirs, ours = rival[["reached", "seconds"]].min(axis=1).median(), frugal["reached"].median()
        text = f"{name(self.rival)} ends at a validation MSE of {self.level:.2f}, which takes it {duration(theirs)}. "
        if ours < np.inf:
            text += f"Frugal gets there in {duration(ours)}, or {ours / theirs:.0%} of that time."
        else:
            allowed = frugal["seconds"].median()
            text += f"Frugal does not get there in its {duration(allowed)}, which is {allowed / theirs:.0%} of that "
            text += f"time: it ends at {frugal['best'].median():.2f}."
        if len(rival) == len(frugal) == 1:
            return f"{text} Each searched only once, so this shows an order and decides nothing."
        counts = f"{len(frugal)} by Frugal and {len(rival)} by {name(self.rival)}"
        few = ", which is too few for an interval" if min(len(rival), len(frugal)) < 6 else ""
        return f"{text} These are medians over the searches, of which there are {counts}{few}."

    def figure(self) -> Figure:
        figure, (axes,) = panels(height=3.6)
        for (label, seed), search in self._trials.groupby(STUDY, sort=False):
            legend = name(str(label)) if seed == 0 else None
            axes.step(search["clock"] / 60, search["best"], where="post", color=colour(str(label)), label=legend)
        axes.axhline(self.level, color=colour(self.rival), linestyle=":", linewidth=1)
        ends = self._searches["best"]
        stretched_values(axes, ends.min(), max(2 * ends.min(), ends.max()), ends)
        axes.set(xscale="log", xlabel="CPU minutes of training and suggestion", ylabel=f"Best validation {MSE}")
        axes.legend()
        explain(figure, f"The dotted line is the level that {name(self.rival)} ends at.")
        return figure
