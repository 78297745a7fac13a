"""Reuse without staleness, and the audit of records."""

import json
import sys
import time
from contextlib import closing

import cloudpickle
import pytest
from ConfigSpace import ConfigurationSpace
from support import untimed

from hpolab import search
from hpolab.datasets.dataset import Dataset
from hpolab.errors import InputError, SearchError
from hpolab.experiments.shan import SvmSettings
from hpolab.lab import records
from hpolab.lab.audit import SAMPLE_SECONDS, Audit
from hpolab.lab.context import VARIABLE, Context
from hpolab.lab.lab import Lab
from hpolab.lab.store import IGNORE_BUDGET
from hpolab.study.outcome import Outcome
from hpolab.study.queues import FixedList, Plan, seconds_left
from hpolab.study.trial import Job, Trial

cloudpickle.register_pickle_by_value(sys.modules[__name__])  # Workers need not import all of the above.

SPACE = ConfigurationSpace({"x": (0, 1000)})
PLANS = [Plan("random", 6, options={"n_initial": 3}), Plan("mars", 6, options={"n_initial": 3})]


def objective(config, seed):
    return {"value": abs(config["x"] - 300) + seed, "other": 1.0, "fit_seconds": time.perf_counter()}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr("hpolab.paths.records", lambda name: tmp_path / "records")

    def run(objective=objective, plans=PLANS, digest="data", journals="journals", looked_up=False, **context):
        context = Context(output=tmp_path, progress=tmp_path, journals=tmp_path / journals, **{"workers": 1} | context)
        monkeypatch.setenv(VARIABLE, context.model_dump_json())
        settings = SvmSettings.model_construct(profile="quick", time_limit=60.0)
        with closing(Lab(settings, Dataset("data", digest, list))) as lab:
            trials = lab.search("search", objective, SPACE, plans, looked_up)
            lab.finish()
        return trials, lab.tally

    return run


def test_a_trial_is_trained_once_and_keeps_its_time(run):
    trials, tally = run()
    assert (tally.trained, tally.shared, tally.read) == (9, 3, 0)
    assert trials.groupby("x")["train_seconds"].nunique().eq(1).all()
    again, tally = run()
    assert (tally.trained, tally.read) == (0, 12) and again.equals(trials)


@pytest.mark.parametrize(
    "change", [{"objective": lambda config, seed: config["x"]}, {"digest": "other"}, {"plans": [Plan("random", 6, 1)]}]
)
def test_nothing_is_reused_after_an_edit(run, change):
    run()
    assert run(**change)[1].read == 0


def test_results_do_not_depend_on_the_number_of_workers(run):
    assert untimed(run()[0]) == untimed(run(journals="others", workers=3)[0])


@pytest.mark.parametrize("workers", [1, 2])
def test_looked_up_searches_are_the_trained_ones_and_resume(run, monkeypatch, workers):
    monkeypatch.setattr("hpolab.lab.look_up.WORTH_WORKERS", 1)
    run(plans=[Plan("random", 4, options={"n_initial": 3})], looked_up=True)
    trials, tally = run(looked_up=True, workers=workers)
    assert (tally.trained, tally.read, tally.looked_up) == (0, 4, 8)
    assert untimed(trials) == untimed(run(journals="trained")[0])
    with pytest.raises(SearchError, match="ZeroDivisionError"):
        run(lambda config, seed: 1 / 0, looked_up=True)


def test_a_tweak_pays_for_new_trials_and_leaves_the_records(run, tmp_path):
    def recorded():
        return {path: path.read_bytes() for path in (tmp_path / "records").iterdir()}

    run(plans=[Plan("random", 9, options={"n_initial": 3})], journals="first")
    run(journals="first", mode="record", records=True)
    before = recorded()
    assert [len(journal.trials) for path in before for journal in records.read(path)] == [6, 6]
    _, tally = run(plans=[Plan("random", 8, options={"n_initial": 3})], records=True)
    assert (tally.trained, tally.read) == (2, 6) and recorded() == before


@pytest.mark.parametrize("optimizer", ["mars", "random"])
def test_a_search_is_the_same_whatever_ran_before(run, optimizer):
    def plans(budget):
        return [Plan(optimizer, budget, options={"n_initial": 3})]

    run(plans=plans(14))
    (shorter, tally), (fresh, _) = run(plans=plans(9)), run(plans=plans(9), journals="fresh")
    assert untimed(shorter) == untimed(fresh) and tally.read >= 3


@pytest.mark.parametrize("optimizer", sorted(IGNORE_BUDGET))
def test_these_optimizers_do_ignore_the_budget(optimizer):
    short, long = (search(lambda c: abs(c["x"] - 300), SPACE, optimizer, n, options={"n_initial": 3}) for n in (6, 9))
    assert untimed(short.trials) == untimed(long.trials[:6])


def test_an_objective_that_writes_a_log_is_not_trained_again(run, tmp_path):
    def logging(config, seed):
        with (tmp_path / "log.txt").open("a") as file:
            print(config, file=file)
        return config["x"]

    assert run(logging)[1].trained and not run(logging)[1].trained


@pytest.mark.parametrize(("later", "trained"), [(objective, 0), (lambda config, seed: -1.0 - config["x"], 6)])
def test_journals_of_format_1_are_refiled_if_their_trials_come_out_again(run, tmp_path, later, trained):
    run(plans=PLANS[:1])
    (path,) = tmp_path.rglob("*.jsonl")
    path.write_text(path.read_text().replace('"version": 2', '"version": 1'))
    path.rename(path.with_name("older.jsonl")).parent.rename(path.parent.with_name(f"search-{'0' * 16}"))
    assert run(later, PLANS[:1])[1].trained == trained


def test_a_stage_that_runs_twice_counts_once_and_the_ablation_starts_inside_the_space():
    with closing(Lab(SvmSettings.model_construct(profile="quick", time_limit=60.0), Dataset("", "", list))) as lab:
        for _ in range(2):
            trials = lab.search("search", objective, SPACE, PLANS)
            path = lab.ablation("search", SPACE, trials, start={"x": 5000})
        assert (lab.tally.trained, lab.tally.shared, lab.tally.read) == (0, 0, 12 + 4)
        assert path.moved == {"x": 1000} and path.steps["value"].tolist() == [700, trials["value"].min()]


def test_a_parameter_that_was_edited_since_the_set_up_is_named():
    typed = {"optimizers": ["mars"], "gpyopt_defaults": True, "ranges": "printed", "folds": 3, "test_share": 0.25}
    settings = SvmSettings.from_notebook(namespace := {"profile": "quick", "budget": None, **typed})
    settings.require_current(namespace)
    with pytest.raises(InputError, match=r"'budget' is now 9.*Set-up"):
        settings.require_current(namespace | {"budget": 9})


def test_the_time_left_counts_the_queues_that_have_not_begun():
    jobs = [Job(number, {"x": number}, 0) for number in range(10)]
    quick, slow = (FixedList(jobs, {0: Trial(jobs[0], Outcome(1.0, train_seconds=each))}, None) for each in (2, 4))
    waiting = FixedList(jobs, {}, None)
    assert seconds_left([quick, slow, waiting]) == 9 * 2 + 9 * 4 + 10 * 3
    assert seconds_left([waiting]) == 0


def test_a_page_names_only_the_machines_of_the_trials_that_it_uses(run, tmp_path):
    run(plans=[Plan("random", 3, seed) for seed in (0, 1)])
    (unused,) = (tmp_path / "journals").rglob("random-seed1-*.jsonl")
    unused.write_text(unused.read_text().replace('"processor": "', '"processor": "Another '))
    with closing(
        Lab(SvmSettings.model_construct(profile="quick", time_limit=60.0), Dataset("data", "data", list))
    ) as lab:
        for repeats in (1, 2):
            lab.search("search", objective, SPACE, [Plan("random", 3, seed) for seed in range(repeats)])
            assert len(lab.environments()) == repeats


def test_reading_never_trains(run):
    with pytest.raises(SearchError, match="incomplete"):
        run(mode="read")


@pytest.mark.parametrize("edit", [{"value": 0.5}, {"metrics": {"other": 1.001}}])
def test_the_audit_catches_an_edited_record(run, tmp_path, edit):
    run()
    assert run(mode="audit")[1].trained_again >= 2
    path = next(tmp_path.rglob("mars-*.jsonl"))
    header, *trials = map(json.loads, path.read_text().splitlines())
    min(trials, key=lambda trial: trial["value"]).update(edit)
    path.write_text("".join(json.dumps(entry) + "\n" for entry in [header, *trials]))
    with pytest.raises(SearchError, match="Audit failed"):
        run(mode="audit")


def test_the_audit_stops_a_trial_where_its_record_was_stopped(run):
    def by_step(config, seed):
        for step in range(1, 5):
            yield {"value": abs(config["x"] - 300) + 1 / step, "train_seconds": 0.1}

    trials, _ = run(by_step, [Plan("frugal", 10)])
    assert "stopped" in set(trials["status"])
    tally = run(by_step, [Plan("frugal", 10)], mode="audit")[1]
    assert (tally.trained_again, tally.replayed) == (10, 10)


def test_a_trial_longer_than_the_allowance_is_sometimes_audited(tmp_path):
    long = Trial(Job(0, {}, 0), Outcome(1.0, 4 * SAMPLE_SECONDS))
    chosen = [
        len(
            Audit(None, 0, Context(output=tmp_path, journals=tmp_path, audit_seed=seed, mode="audit")).choose(
                "stage", [long]
            )
        )
        for seed in range(400)
    ]
    assert sum(chosen) / len(chosen) == pytest.approx(1 / 4, abs=0.06)


def test_records_are_adopted_only_by_code_that_computes_the_same(run):
    def rewritten(config, seed):
        return {"value": seed + abs(300 - config["x"]), "other": 1.0}

    run()
    with pytest.raises(SearchError, match="has changed"):
        run(rewritten, mode="audit")
    with pytest.raises(SearchError, match="Audit failed"):
        run(lambda config, seed: {"value": -1, "other": 1.0}, mode="audit", adopt=True)
    run(rewritten, mode="audit", adopt=True)
    assert run(rewritten)[1].trained == 0
