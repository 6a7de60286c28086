import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import genc
from genc.cli.main import main
from genc.dsl.diagnostics import GencError
from genc.runtime.experiment.report import Report
from genc.runtime.experiment.run import run_experiment
from genc.runtime.specs import load_spec


def run(spec, out, *overrides, jobs=1, **options):
    return run_experiment(load_spec(spec, overrides), out, jobs, **options)


def results(folder):
    """All that a run wrote, but for its timings."""
    report = json.loads((folder / "report.json").read_text(encoding="utf-8"))
    for arm in report["arms"].values():
        del arm["seconds"]
    kept = [folder / "tuned.gen", *sorted((folder / "model").iterdir())]
    return report, [path.read_bytes() for path in kept]


@pytest.fixture(scope="module")
def spec(write_spec, tmp_path_factory):
    return write_spec(tmp_path_factory.mktemp("spec"))


@pytest.fixture(scope="module")
def finished(spec):
    run(spec, spec.parent / "finished")
    return spec.parent / "finished"


def test_the_run_folder(finished):
    names = {path.name for path in finished.iterdir()}
    assert names == {"report.json", "report.html", "tuned.gen", "model", "run.json"}
    assert {path.suffix for path in (finished / "model").iterdir()} == {".json", ".safetensors"}
    report, _ = results(finished)
    assert (report["format"], report["metric"], report["scored_on"]) == (1, "accuracy", "test")
    assert list(report["arms"]) == ["real", "fixed", "tuned"]
    assert {len(arm[key]) for arm in report["arms"].values() for key in ("test", "dev")} == {2}
    devs = {name: sum(arm["dev"]) for name, arm in report["arms"].items()}
    assert devs[report["chosen"]] == max(devs.values())
    assert (report["model"], report["examples"]["test"]) == ("gru, 12 steps", 20)
    assert report["arms"]["real"]["leaked"] == [0, 0]
    assert sum(report["arms"]["fixed"]["leaked"]) > 0


def test_tuned_gen_holds_the_tuned_arms_weights_and_runs_where_it_is(finished):
    option = next(
        o for o in Report.load(finished).tuning.options if o.history and "choice" in o.site
    )
    program = load_spec(finished / "tuned.gen").link(list)
    [site] = [site for site in program.sites if site.name == option.site]
    odds = program.written.odds[site.slice]
    share = odds[list(site.options).index(option.text)] / sum(odds)
    assert share == pytest.approx(option.history[-1], abs=2e-3)
    assert run(finished / "tuned.gen", finished.with_name("again"), "train.repeats=1").arms


def test_the_page_keeps_users_text_as_text_and_loads_nothing(finished):
    page = (finished / "report.html").read_text(encoding="utf-8")
    assert "&lt;i&gt;good&lt;/i&gt;" in page and "<i>" not in page
    assert page.count("<svg") == 5 and "Along <code>mood</code>" in page
    assert not re.search(r"<script|<link|src=|href=\"[^#]", page)


def test_seeds_are_reported(finished):
    [seed] = Report.load(finished).tuning.seeds
    assert (seed.name, seed.written) == ("mood", (1, 2))
    assert seed.learnt != seed.written


def test_a_folder_is_never_overwritten(spec, finished, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    before = (finished / "report.json").read_bytes()
    for out, resume in (finished, False), (tmp_path, True), (tmp_path / "notes.txt", False):
        with pytest.raises(GencError, match="run-exists"):
            run(spec, out, resume=resume)
    assert run(spec, finished, resume=True).arms
    assert (finished / "report.json").read_bytes() == before
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize(
    ("file", "overrides", "cause"),
    [
        ("tiny.gen", [], "the spec has changed"),
        ("train.csv", [], "the data"),
        ("when.txt", [], "a file that the spec uses"),
        (None, ["train.steps=13"], "started with no --set"),
    ],
)
def test_resuming_something_else_is_refused(spec, finished, file, overrides, cause, request):
    if file:
        text = (spec.parent / file).read_text()
        request.addfinalizer(lambda: (spec.parent / file).write_text(text))
        (spec.parent / file).write_text(text + "# a,bad\n")
    with pytest.raises(GencError, match=cause):
        run(spec, finished, *overrides, resume=True)


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ('sweep { task.train = ["train.csv", "absent.csv"] }', "absent.csv"),
        ('sweep { task.metric = ["accuracy", "nonsense"] }', "nonsense"),
    ],
)
def test_mistakes_come_before_any_training(write_spec, tmp_path, more, expected):
    with pytest.raises(GencError, match=expected):
        run(write_spec(tmp_path, more), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_failure_in_training_names_its_job_and_frees_the_folder(spec, tmp_path):
    with pytest.raises(GencError) as failure:
        run(spec, tmp_path / "out", "train.lr=1e38", "train.l2=1e38", "train.optimizer=sgd")
    assert failure.value.diagnostics[0].notes[-1].message == "while training tuned #1"
    assert not (tmp_path / "out").exists()


def test_the_command_without_test_data(write_spec, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    command = ["run", write_spec(tmp_path).name, "--set", "train.evaluate=false", "--jobs", "1"]
    assert main(command) == 0
    out, err = capsys.readouterr()
    assert "dev accuracy" in out and "These are dev scores" in out
    assert "tuned #2: done" in err and "\x1b" not in err
    [folder] = Path("runs").glob("tiny-*")
    report = Report.load(folder)
    assert (report.scored_on, report.arms["tuned"].test) == ("dev", [])


def test_a_sweep(write_spec, tmp_path):
    spec = write_spec(tmp_path, "sweep { train.real = [0, 1], train.steps = [3, 4] }")
    sweep = run(spec, tmp_path / "out", 'train.compare=["fixed"]', "train.steps=5")
    assert [point.settings for point in sweep.points] == [{"train.real": "0"}, {"train.real": "1"}]
    alone = run(Path(sweep.points[1].folder, "tuned.gen"), tmp_path / "alone")
    assert alone.arms["fixed"].test_loss == sweep.points[1].arms["fixed"].test_loss
    assert alone.arms["fixed"].test_loss != sweep.points[0].arms["fixed"].test_loss
    assert Report.load(sweep.points[1].folder).arms == sweep.points[1].arms
    assert "test loss" in (tmp_path / "out" / "sweep.svg").read_text(encoding="utf-8")


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_parallel_run_that_is_stopped_resumes_to_the_same_result(spec, finished, stop):
    out = finished.with_name(stop)
    program = "import sys; from genc.cli.main import main; sys.exit(main())"
    command = [sys.executable, "-c", program, "run", spec, "--out", out, "--jobs", "2"]
    with psutil.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        while not list(out.glob("unfinished/*/result.json")):
            assert process.poll() is None
            time.sleep(0.005)
        workers = process.children(recursive=True)
        # A terminal sends Ctrl-C to the whole group; nothing tells the workers of a kill.
        (os.killpg if stop == "SIGINT" else os.kill)(process.pid, getattr(signal, stop))
        messages = process.communicate(timeout=60)[1].decode()
    _, alive = psutil.wait_procs(workers, timeout=0.5)
    assert len(workers) >= 2 and all(p.status() == psutil.STATUS_ZOMBIE for p in alive)
    assert "Traceback" not in messages and ("--resume" in messages) == (stop == "SIGINT")
    assert not (out / "report.json").exists()
    run(spec, out, resume=True)
    assert results(out) == results(finished)


def test_a_ray_cluster_gives_the_same_result(spec, finished, monkeypatch):
    # Keep Ray on loopback. Its dashboard process would ask cloud metadata services where it runs.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    pytest.importorskip("ray")
    from ray.cluster_utils import Cluster

    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
    head = {"num_cpus": 2, "object_store_memory": 10**8, "include_dashboard": False}
    cluster = Cluster(initialize_head=True, head_node_args=head)
    out = finished.with_name("ray")
    monkeypatch.setattr("genc.runtime.experiment.job._train", None)  # Only the cluster can train.
    try:
        assert (
            main(["run", str(spec), "--out", str(out), "--ray", cluster.address, "--jobs", "1"])
            == 0
        )
    finally:
        cluster.shutdown()
    assert results(out) == results(finished)


def test_what_an_earlier_release_left_unfinished_is_kept_and_trained_again(spec, finished):
    (out := finished.with_name("earlier")).mkdir()
    identity = json.loads((finished / "run.json").read_text())
    old = {"spec": identity["spec"], "overrides": [], "data": "digested in another way"}
    (out / "run.json").write_text(json.dumps(old))
    shutil.copytree(Path(__file__).with_name("format1") / "model", out / "unfinished/real-0/model")
    run(spec, out, resume=True)
    assert results(out) == results(finished)
    assert genc.Trained(out / "earlier/real-0").predict(["bad"])[0].target == "bad"


def test_damaged_files_of_an_unfinished_run_cost_only_time(spec, finished):
    (out := finished.with_name("damaged")).mkdir()
    shutil.copy(finished / "run.json", out)
    (job := out / "unfinished/tuned-0").mkdir(parents=True)
    for name in "checkpoint", "result.json", "status.json":
        (job / name).write_text("{")
    run(spec, out, resume=True, progress=lambda statuses: None)
    assert results(out) == results(finished)


def test_the_report_says_what_bears_on_its_scores(write_spec, tmp_path, capsys):
    (tmp_path / "test.csv").write_text("text,target\nAwful 3!,bad\nso so,meh\ngreat 77,good\n")
    spec, out = write_spec(tmp_path), tmp_path / "out"
    said = repr(run(spec, out, "task.test=test.csv", "train.repeats=1", 'train.compare=["real"]'))
    assert "1 training examples were left out, as their texts are in test" in said
    assert re.search("1 of 3 test examples have a label that training never had.*`meh`", said)
    assert "test scores on 3 examples" in said and "saved the model of real" in said

    (tmp_path / "more.csv").write_text("text,target\nGreat 1,good\nso so,meh\n")
    assert main(["eval", str(out), str(tmp_path / "more.csv")]) == 0
    warned = capsys.readouterr().err
    assert "trained on 1 of these 2 texts" in warned and "`meh`" in warned


def test_a_run_analyses_its_spec_once(spec, tmp_path, monkeypatch):
    compiled = load_spec(spec, ["train.repeats=1"])
    monkeypatch.setattr("genc.compiler.pipeline.analyse", None)
    monkeypatch.chdir(tmp_path)
    assert run_experiment(compiled, "out", jobs=1).chosen
