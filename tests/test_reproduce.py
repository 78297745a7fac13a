"""The command and the notebooks, at a tiny size and with neither data nor network."""

import json
import re
import shutil
import subprocess

import pandas as pd
import psutil
import pytest
from support import ROOT, all_ended, output_of, start, until

from hpolab.cli import main
from hpolab.experiments.shan import SvmSettings

TINY = str(ROOT / "tests" / "tiny.yml")
NOTEBOOKS = sorted(path.stem for path in (ROOT / "notebooks").glob("*.ipynb"))
FILES = {
    "01_phm_random_forest": ["blocks.png", "figure1.png", "figure4.png", "table1.csv", "table2.csv", "ablation.csv"],
    "02_phm_mlp": ["blocks.png", "figure5.png", "figure8.png", "table3.csv", "table4.csv", "importance.png"],
    "03_svm_digits": ["figure2.png", "table1.csv", "mars_fit.png"],
    "04_mlp_mnist": ["figure3.png", "table2.csv"],
    "05_forest_landscape": ["landscape.png", "optimum.csv", "regret.png", "ranking.csv", "exact_anova.csv"],
    "06_phm_record": ["predictions.csv", "wear.png", "ablation.csv", "coverage.csv", "streaming.csv"],
    "07_your_data": ["errors.csv", "predicted.png", "importance.png", "search.png"],
    "08_turbofans": ["errors.csv", "variants.csv", "predictions.png", "health.png"],
}
NEED_NO_DATA = {"03_svm_digits", "05_forest_landscape", "07_your_data"}


def reproduce(*arguments):
    return start("-m", "hpolab", "reproduce", "--profile", TINY, "--workers", "1", *arguments)


@pytest.mark.parametrize("notebook", NOTEBOOKS)
def test_notebook_becomes_a_page(notebook, home):
    said, folder = output_of(reproduce("--notebook", notebook)), home / "reports" / "tiny"
    assert said.endswith(f"Report: {folder / 'index.html'}\n")
    assert set(FILES.get(notebook, ())) <= {path.name for path in (folder / notebook).iterdir()}
    assert {"optimizer", "seed", "value"} <= set(pd.read_csv(folder / notebook / "trials.csv"))
    claims = pd.read_csv(folder / "claims.csv")
    assert list(claims)[:6] == ["id", "notebook", "claim", "paper", "ours", "verdict"] and claims["id"].is_unique
    assert set(claims["verdict"]) <= {"not checked"}
    page = (folder / f"{notebook}.html").read_text()
    assert ("Stand-in data" in said) == ("Stand-in data" in page) == (notebook not in NEED_NO_DATA)
    assert page.index("Finding") < page.index("<figure ")
    assert not re.search(r"<(script|link|img)[^>]* (src|href)=.(https?:)?//", page) and str(home) not in page
    assert set(claims["evidence"].dropna()) <= set(re.findall(r'<figure[^>]* id="([^"]+)"', page))


def test_a_killed_kernel_is_told_and_the_run_resumes(home):
    request = "--notebook", "3", "--set", "gpyopt_defaults=false"
    process = reproduce(*request)
    until(lambda: any(path.read_text().count("\n") > 1 for path in home.rglob("[!.]*.jsonl")))
    family = psutil.Process(process.pid).children(recursive=True)
    next(child for child in family if "ipykernel_launcher" in child.cmdline()).kill()
    assert "The kernel of 03_svm_digits died" in output_of(process, 1)
    until(lambda: all_ended(family))
    assert re.search(r"[1-9]\d* (was|were) read", output_of(reproduce(*request)))
    assert "up to date" in output_of(reproduce(*request))


def test_a_profiles_estimate_is_given_only_for_its_own_sizes():
    request = "--notebook", "3", "--set", 'optimizers=["random"]', "--set", "gpyopt_defaults=false"
    assert "Estimate: about" in output_of(reproduce(*request))
    said = output_of(reproduce(*request, "--set", "repeats=4"))
    assert "Estimate: about" not in said and "changed the profile's sizes" in said


def test_a_notebook_of_ones_own_runs_from_anywhere(tmp_path, home):
    (folder := tmp_path / "my notebooks").mkdir()
    (folder / "offset.txt").write_text("1000")
    text = (ROOT / "notebooks" / "03_svm_digits.ipynb").read_text().replace("folds = 3", "folds = 3\\nweight = 1")
    edit = "return weight * float(open('offset.txt').read()) + scoring.cross"
    (folder / "mine.ipynb").write_text(text.replace("return scoring.cross", edit))
    changes = "--set", "weight=2", "--set", "gpyopt_defaults=false", "--set", 'optimizers=["random"]'
    output_of(reproduce("--notebook", folder / "mine.ipynb", *changes))
    trials = pd.read_csv(home / "reports" / "tiny-changed" / "mine" / "trials.csv")
    assert len(trials) == 15 and trials["value"].between(2000, 2100).all()
    assert "mine.html" in (home / "reports" / "tiny-changed" / "index.html").read_text()


def test_only_the_unchanged_paper_profile_is_recorded(tmp_path, capsys):
    copy = shutil.copy(ROOT / "notebooks" / "profiles" / "paper.yml", tmp_path / "mine.yml")
    notebook = shutil.copy(ROOT / "notebooks" / "03_svm_digits.ipynb", tmp_path)
    for arguments in [["--profile", str(copy), "--notebook", "03"], ["--notebook", notebook]]:
        assert main(["records", *arguments]) == 1 and "Only the unchanged" in capsys.readouterr().err


def test_a_failed_notebook_gives_its_cause(tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")
    path = tmp_path / "notebooks" / "03_svm_digits.ipynb"
    path.write_text(path.read_text().replace("from hpolab.lab.notebook import", "from nowhere import"))
    monkeypatch.setattr("hpolab.paths.notebooks", lambda: path.parent)
    assert main(["reproduce", "--profile", TINY, "--notebook", "03"]) == 1
    assert "No module named 'nowhere'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--set", "bugdet=3"], "Unknown parameter 'bugdet'. Did you mean 'budget'?"),
        (["--set", "budget=many"], "Bad parameter 'budget' = 'many'"),
        (["--set", 'optimizers=["smack"]'], "Did you mean 'smac'?"),
        (["--profile", "papr"], "Did you mean 'paper'?"),
        (["--notebook", "99"], "Unknown notebook '99'"),
        (["--profile", "paper", "--notebook", "01"], "PHM 2016 was neither found nor downloaded"),
    ],
)
def test_a_bad_request_stops_at_once(arguments, named, capsys, home):
    assert main(["reproduce", *arguments]) == 1
    assert named in capsys.readouterr().err and not (home / "reports").exists()


def test_a_misspelt_parameter_in_a_cell_is_named():
    with pytest.raises(ValueError, match="Unknown parameter 'bugdet'"):
        SvmSettings.from_notebook({"In": ["# Parameters\nbugdet = 3"], "bugdet": 3, "profile": "quick"})


def test_notebooks_are_committed_without_outputs():
    for name in NOTEBOOKS:
        cells = json.loads((ROOT / "notebooks" / f"{name}.ipynb").read_text())["cells"]
        assert not any(cell.get("outputs") for cell in cells)


def test_the_command_line_imports_nothing_heavy():
    assert "numpy" not in output_of(start("-X", "importtime", "-m", "hpolab", "--help"))


def test_make_documents_itself_and_passes_text_as_text():
    def make(*arguments):
        return subprocess.run(["make", *arguments], cwd=ROOT, capture_output=True, text=True, check=True).stdout

    assert {"env", "reproduce", "test", "lint", "lab", "reports", "audit", "landscape", "benchmark"} <= set(
        make("help").split()
    )
    said = make("--dry-run", "reproduce", "NOTEBOOK=03", 'SET=optimizers=["mars"]', "PROFILE=it's;here")
    assert """--profile 'it'\\''s;here' --notebook '03'""" in said and """--set 'optimizers=["mars"]'""" in said
