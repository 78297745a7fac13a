"""A paper's claim, and the rules that turn our results into a verdict on it."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields, replace

import pandas as pd

from hpolab.analysis.statistics import Estimate

REPRODUCED, NOT_REPRODUCED = "reproduced", "not reproduced"
SUPPORTED, NOT_SUPPORTED, INCONCLUSIVE = "supported", "not supported", "inconclusive"
NOT_CHECKED = "not checked"
VERDICTS = (REPRODUCED, SUPPORTED, INCONCLUSIVE, NOT_REPRODUCED, NOT_SUPPORTED, NOT_CHECKED)


@dataclass(frozen=True)
class Claim:
    id: str
    claim: str
    paper: str
    ours: str
    verdict: str
    interval: str = ""
    basis: str = ""
    """What ``ours`` measures and how it was judged, or why it was not."""
    headline: str = ""
    """The main claim that this one bears on, in the words of the index. A minor claim has none."""
    evidence: str = ""
    """The name of the figure or table that it rests on."""
    condition: str = ""
    """What the verdict turns on, such as "on validation". It goes wherever the verdict does."""
    method: str = ""
    """The optimizer that sets it apart from the other claims with that headline and condition."""

    def under(self, headline: str, evidence: str, condition: str = "", method: str = "") -> "Claim":
        return replace(self, headline=headline, evidence=evidence, condition=condition, method=method)

    def unless(self, obstacle: str) -> "Claim":
        """No verdict, if there is an obstacle to one."""
        return replace(self, verdict=NOT_CHECKED, basis=f"{self.basis} {obstacle}".strip()) if obstacle else self


def number(id: str, claim: str, paper: float, ours: Estimate, tolerance: float, spec: str = ".3f") -> Claim:
    deviation = ours.value / paper - 1
    verdict = REPRODUCED if abs(deviation) <= tolerance else NOT_REPRODUCED
    basis = f"{deviation:+z.1%} from the paper; the tolerance is {tolerance:.0%}." if tolerance else "Must be equal."
    return Claim(id, claim, f"{paper:{spec}}", f"{ours.value:{spec}}", verdict, ours.interval(spec), basis)


def comparison(
    id: str,
    claim: str,
    ours: Estimate,
    basis: str,
    *,
    below: float | None = None,
    above: float = 0.0,
    paper: str = "stated",
) -> Claim:
    """Supported if the whole interval is on the claimed side of the bound, not supported if none of it is."""
    if below is None:
        holds, fails, rule = ours.low > above, ours.high <= above, f"above {above:g}"
    else:
        holds, fails, rule = ours.high < below, ours.low >= below, f"below {below:g}"
    verdict = SUPPORTED if holds else NOT_SUPPORTED if fails else INCONCLUSIVE
    caveat = "" if ours.interval() else " So few repeats show an order and decide nothing."
    return Claim(id, claim, paper, f"{ours.value:z.2f}", verdict, ours.interval(), f"{basis}; must be {rule}.{caveat}")


def differs(id: str, claim: str, ours: Estimate, basis: str) -> Claim:
    """Supported if the interval leaves out zero, on either side. No interval can show that two things are equal."""
    verdict = SUPPORTED if ours.low > 0 or ours.high < 0 else INCONCLUSIVE
    return Claim(id, claim, "stated", f"{ours.value:z.2f}", verdict, ours.interval(), f"{basis}; must not be 0.")


def table(notebook: str, claims: Iterable[Claim]) -> pd.DataFrame:
    frame = pd.DataFrame(map(asdict, claims), columns=[field.name for field in fields(Claim)])
    frame.insert(1, "notebook", notebook)
    return frame


def summary(verdicts: Iterable[str]) -> str:
    """Such as "12 reproduced, 3 inconclusive"."""
    found = list(verdicts)
    return ", ".join(f"{found.count(verdict)} {verdict}" for verdict in VERDICTS if verdict in found)
