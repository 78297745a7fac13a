"""Words and tables on which hyper-parameters matter."""

import pandas as pd

from hpolab.analysis.ablation import AblationPath, as_text
from hpolab.reporting.names import listing


def sentence(forward: pd.DataFrame, anova: pd.DataFrame, walked: AblationPath) -> str:
    path, (first, last) = walked.steps, walked.steps["value"].iloc[[0, -1]]
    text = f"[Forward selection](#importance) picks `{forward['parameter'][1]}` first, and functional ANOVA gives "
    text += f"`{anova['parameter'][0]}` the largest share ({anova['share'][0]:.0%})."
    if walked.moved:
        moved = listing([f"`{name}` = {as_text(value)}" for name, value in walked.moved.items()])
        text += f" The path's usual start lies outside this space, so it starts at the nearest point, with {moved}."
    if last < first:
        step = path.iloc[int(path["value"].diff().fillna(0).argmin())]
        text += f" On the [ablation path](#ablation), the change of `{step['parameter']}` gains most."
    else:
        relation = "as good as" if last == first else "better than"
        text += f" The ablation path gains nothing: its start is {relation} the best configuration found."
    return text


def path_table(steps: pd.DataFrame, label: str, share_of: str) -> pd.DataFrame:
    names = {"Value": label, "Share": f"Share of the {share_of}"}
    return steps.rename(columns=str.capitalize).rename(columns=names).rename_axis("Step")
