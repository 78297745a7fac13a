"""What a notebook shows: captioned figures and tables that also stand as files, and its verdicts."""

import base64
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any
from urllib.parse import quote

import pandas as pd
from ConfigSpace import ConfigurationSpace
from IPython.display import display
from markupsafe import Markup
from matplotlib import pyplot
from matplotlib.figure import Figure

from hpolab.analysis import importance, verdicts
from hpolab.analysis.ablation import AblationPath
from hpolab.analysis.verdicts import Claim
from hpolab.lab import headlines
from hpolab.lab.lab import Lab
from hpolab.lab.pages import Summary
from hpolab.lab.paper import Paper
from hpolab.lab.raw_copies import make_or_copy
from hpolab.lab.settings import Settings
from hpolab.reporting import effects, html, layouts, pictures, tables, trial_figures
from hpolab.reporting.html import render
from hpolab.reporting.names import duration
from hpolab.reporting.spreadsheets import as_csv
from hpolab.reporting.style import as_png, use_style


class Report:
    """Whatever rests on stand-in data, a reduced budget or stored trials is marked so, where it is shown.

    ``full_size=True`` says that a figure or table is not touched by the profile's smaller searches.
    """

    def __init__(self, lab: Lab) -> None:
        use_style()  # For the notebook's own plots too.
        self._lab = lab
        self.folder = lab.context.output / lab.name
        self.folder.mkdir(parents=True, exist_ok=True)
        # A page lies beside the folder. JupyterLab follows a link from the notebook's own folder.
        self._link = quote(lab.name if lab.context.progress else os.path.relpath(self.folder))

    @property
    def _settings(self) -> Settings:
        return self._lab.settings

    @property
    def reduced(self) -> bool:
        return bool(self._settings.reductions())

    def _mark(self, full_size: bool, of_trials: bool = True) -> str:
        marks = {
            "Stand-in data": self._lab.data.stand_in_notice,
            "Simulated data": self._lab.data.simulated,
            "Reduced budget": self.reduced and not full_size,
            "Searches looked up in the landscape": self._lab.looked_up and not full_size,
            "Read from stored trials": self._lab.tally.read and of_trials,
        }
        return ". ".join(mark for mark, applies in marks.items() if applies)

    def figure(self, file: str, figure: Figure, caption: str, *, full_size: bool = False) -> None:
        self._show_figure(file, self._draw(file, figure), caption, self._mark(full_size))

    def _draw(self, file: str, figure: Figure) -> dict[str, str]:
        """Save the PNG. Returns the picture for a page, and what the drawing code adds to the caption."""
        layouts.widen(figure)
        warning = "Stand-in data, not the paper's: to get that, set HPOLAB_DATA or allow the download"
        label = figure.text(1, 0, warning if self._lab.data.stand_in_notice else "", ha="right", va="top", size=8)
        (self.folder / f"{file}.png").write_bytes(as_png(figure))
        label.remove()  # The file may travel alone. On a page, the caption says it.
        drawn = {"picture": str(pictures.picture(figure, file)), "explanation": str(figure.get_label())}
        pyplot.close(figure)  # If it is pyplot's, the notebook would show it a second time.
        return drawn

    def _show_figure(self, file: str, drawn: Mapping[str, str], caption: str, mark: str) -> None:
        if self._lab.context.progress:
            shown = {"picture": Markup(drawn["picture"])}
        else:
            shown = {"image": Markup(base64.b64encode((self.folder / f"{file}.png").read_bytes()).decode())}
        caption = f"{caption} {drawn['explanation']}".strip()
        _show("figure", caption=caption, link=f"{self._link}/{file}.png", name=file, mark=mark, **shown)

    def interactive(self, name: str, content: str, caption: str) -> None:
        """HTML that has a script. JupyterLab gets it in a frame of its own."""
        _show("interactive", content=content, caption=caption, name=name, framed=not self._lab.context.progress)

    def figure_of_data(self, file: str, draw: Callable[[Any], Figure], caption: str) -> None:
        path = self.folder / f"{file}.json"
        reused = make_or_copy(
            self._lab,
            [self.folder / f"{file}.png", path],
            lambda data: path.write_text(json.dumps(self._draw(file, draw(data)))),
        )
        mark = "Drawn when the records were made" if reused else self._mark(full_size=True, of_trials=False)
        self._show_figure(file, json.loads(path.read_text()), caption, mark)
        path.unlink()

    def table_of_data(self, file: str, make: Callable[[Any], pd.DataFrame], title: str) -> None:
        """A table too long to show."""
        path = self.folder / f"{file}.csv"
        make_or_copy(self._lab, [path], lambda data: make(data).to_csv(path, index=False))
        _show("file", title=title, link=f"{self._link}/{path.name}")

    def facts_of_data(self, count: Callable[[Any], Mapping[str, Any]]) -> dict[str, Any]:
        path = self.folder / "data.json"
        make_or_copy(self._lab, [path], lambda data: path.write_text(json.dumps(count(data), indent=1) + "\n"))
        return dict(json.loads(path.read_text()))

    def table(
        self, file: str, table: pd.DataFrame, caption: str, *, full_size: bool = False, results: bool = True
    ) -> None:
        (self.folder / f"{file}.csv").write_text(as_csv(table.reset_index(names=table.index.name or "")), "utf-8")
        mark = self._mark(full_size) if results else ""
        _show("table", table=html.table(table), caption=caption, mark=mark, link=f"{self._link}/{file}.csv", name=file)

    def space(
        self,
        file: str,
        space: ConfigurationSpace,
        caption: str,
        order: Iterable[str] = (),
        meanings: Mapping[str, str] | None = None,
    ) -> None:
        self.table(file, tables.search_space(space, order, meanings), caption, results=False)

    def progress(self, file: str, trials: pd.DataFrame, label: str, caption: str, human: float | None = None) -> None:
        self.figure(file, trial_figures.best_so_far(trials, label, human), caption)

    def every_trial(self, file: str, trials: pd.DataFrame, label: str, caption: str) -> None:
        self.figure(file, trial_figures.every_trial(trials, label), caption)

    def searches(self, trials: pd.DataFrame) -> None:
        caption = "The searches in numbers. These are means over the repeats. A trial's gap is how far it lies above"
        self.table("searches", tables.searches(trials), f"{caption} the best so far. Times are CPU seconds.")

    def trials(self, trials: pd.DataFrame) -> None:
        """Keep the tidy table of all trials as ``trials.csv``, and show its first and last rows."""
        mixed = {column: trials[column].map(str) for column in trials.columns[trials.dtypes == "object"]}
        times = {column: trials[column].map("{:.4g}".format) for column in ("train_seconds", "suggest_seconds")}
        trials.assign(**mixed, **times).to_csv(self.folder / "trials.csv", index=False, float_format="%.10g")
        shown = trials.to_html(index=False, max_rows=6, float_format="{:.4g}".format, na_rep="–", border=0)
        caption = (
            f"The table of trials. These are the first and last of its {len(trials):,} rows, one for each trial. "
            "`value` is the score, and `origin` says how the optimizer came by the configuration."
        )
        _show(
            "table",
            table=shown,
            caption=caption,
            mark=self._mark(False),
            link=f"{self._link}/trials.csv",
            name="trials",
        )

    def importance(self, trials: pd.DataFrame, space: ConfigurationSpace, walked: AblationPath, label: str) -> None:
        forward, anova = importance.forward_selection(trials, space), importance.functional_anova(trials, space)
        self.say(effects.sentence(forward, anova, walked))
        figure = trial_figures.importance(forward, anova, walked.steps, label)
        self.figure("importance", figure, "Importance of the hyper-parameters. Each panel is read from the top down.")
        forward.to_csv(self.folder / "forward_selection.csv", float_format="%.6g")
        anova.to_csv(self.folder / "functional_anova.csv", float_format="%.6g", index=False)
        caption = "The ablation path. A change that does harm has a negative share."
        self.table("ablation", effects.path_table(walked.steps, label, "gain"), caption)
        caption = "The ablation path in reverse. Each step undoes the change that matters least."
        self.table("ablation_reverse", effects.path_table(walked.reverse, label, "loss"), caption)

    def say(self, text: str) -> None:
        """A sentence that is computed from the results."""
        _show("sentence", text=text)

    def notes(self, notes: Iterable[str]) -> None:
        _show("notes", notes=notes)

    def claims(self, of_published: Iterable[Claim], of_searches: Iterable[Claim]) -> list[Claim]:
        """Show the verdicts. Stand-in data gets none, and neither does a search that is cut short."""
        stand_in = "The data is a stand-in." if self._lab.data.stand_in_notice else ""
        too_small = stand_in or ("The searches are smaller than the protocol's." if self.reduced else "")
        claims = [claim.unless(stand_in) for claim in of_published] + [claim.unless(too_small) for claim in of_searches]
        rows = [asdict(claim) | {"notebook": self._lab.name} for claim in claims]
        _show("claims", claims=claims, headlines=headlines.gather(rows, {}))
        return claims

    def provenance(self, credit: str) -> None:
        lab, fields = self._lab, type(self._settings).model_fields
        parameters = [
            (field, fields[field].description, value) for field, value in self._settings if field != "profile"
        ]
        _show(
            "provenance",
            parameters=parameters,
            data=lab.data,
            credit="" if lab.data.stand_in_notice else credit,
            environments=lab.environments(),
            machines=len({machine for stage in lab.stages.values() for machine in stage.machines}),
            cpu_time=duration(lab.tally.cpu_seconds),
            folder=self._link,
            looked_up=lab.looked_up,
        )

    def conclude(
        self,
        title: str,
        findings: list[str],
        claims: Sequence[Claim] = (),
        figure: str = "",
        paper: Paper | None = None,
        subject: str = "",
    ) -> None:
        """The finding, which the page shows first. Its first paragraph and ``figure`` also go on the index.

        A sentence may link to a figure or table, as in ``[Figure 2](#figure2)``. ``subject`` is a few words for what
        the notebook tests, which stand beside its verdicts on the index.
        """
        lab, fields = self._lab, type(self._settings).model_fields
        lab.finish()
        if lab.data.stand_in_notice:
            findings = ["This run shows that the experiment works. It says nothing about the paper."]
        if lab.data.simulated:
            findings = [f"The data is {lab.data.name}.", *findings]
        summary = Summary(
            notebook=self._lab.name,
            title=title,
            paper=paper,
            profile=lab.profile.name,
            subject=subject or title,
            findings=list(map(html.unlinked, findings)),
            linked_findings=findings,
            verdicts=verdicts.summary(claim.verdict for claim in claims),
            stand_in=lab.data.stand_in_notice,
            reductions=[
                f"{fields[field].description}: {_plain(ours)}, not {_plain(full)}"
                for field, (ours, full) in self._settings.reductions().items()
            ],
            tally=lab.tally,
            figure=figure,
        )
        verdicts.table(self._lab.name, claims).to_csv(self.folder / "claims.csv", index=False)
        (self.folder / "summary.json").write_text(summary.model_dump_json(indent=1) + "\n", "utf-8")
        _show("finding", summary=summary)


def _plain(size: float) -> str:
    return ("no", "yes")[size] if isinstance(size, bool) else f"{size:,g}"


def _show(part: str, **values: Any) -> None:
    display({"text/html": render(part, **values)}, raw=True)
