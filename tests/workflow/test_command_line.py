import json
import os
import resource
import signal
import subprocess
import sys
import tomllib
from hashlib import sha256

import pytest
import safetensors

import footfall
from footfall.lightning_module.model import pretrained
from footfall.store import Store

QUICK = ["--no-retrain", "--set", "detect=false"]


def test_runs_are_listed_verified_and_rolled_back(call, office, write):
    office.run(write("q.csv", last="2019-11"))
    office.run(write("dec.csv", "2019-12"))
    office.withdraw("dec.csv")
    status, output, _ = call("runs", "--verify", "--store", "store")
    assert (status, "dec.csv (withdrawn)" in output) == (0, True)
    assert "as of 2019-12" in call("rollback", "--store", "store")[1]


@pytest.mark.parametrize("arguments", [["--help"], ["runs"], ["init"], ["status"]])
def test_quick_commands_load_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "footfall.cli", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "footfall.cli.options" in loaded
    assert "Traceback" not in imports
    assert not loaded & {"torch", "prefect", "great_expectations", "pandas", "boto3"}


@pytest.mark.slow
def test_the_demo_runs_in_a_slurm_job_loads_no_other_method_and_leaves_nothing_behind(tmp_path):
    for name in ("home", "temporary"):
        (tmp_path / name).mkdir()
    variables = {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path / "temporary"), "FOOTFALL_STORE": "real"}
    variables |= {"SLURM_JOB_NAME": "footfall", "SLURM_NTASKS": "4", "SLURM_PROCID": "2"}
    code = "import sys, footfall.cli\ntry: footfall.cli.main()\nfinally: print(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", code, "demo"], env=os.environ | variables, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stderr
    loaded = set(done.stderr.split())
    assert "footfall.methods.default" in loaded
    assert not loaded & {"footfall.comparing", "footfall.lightning_module.windowed", "statsmodels", "sklearn"}
    assert "prefect" not in loaded
    assert "COVID-19" in done.stdout
    assert done.stdout.splitlines()[-1] == f"Report: {tmp_path}/footfall-demo/demo-store/latest/report.html"
    assert len(footfall.load("footfall-demo/demo-store")) == 12
    assert sorted(path.name for path in tmp_path.iterdir()) == ["footfall-demo", "home", "temporary"]
    assert [*(tmp_path / "home").glob(".prefect"), *(tmp_path / "temporary").glob("footfall-*")] == []
    assert "Traceback" not in done.stderr


@pytest.mark.slow
def test_sigterm_ends_a_run_with_no_traceback_and_clears_up(tmp_path):
    os.mkfifo("pipe.csv")
    command, variables = [sys.executable, "-m", "footfall.cli", "run", "pipe.csv"], {"TMPDIR": str(tmp_path)}
    with (
        subprocess.Popen(command, env=os.environ | variables, stderr=subprocess.PIPE, text=True) as process,
        (tmp_path / "pipe.csv").open("w"),  # which returns once the run is reading it
    ):
        process.terminate()
        assert (process.wait(60), process.stderr.read()) == (128 + signal.SIGTERM, "")
    assert [path.name for path in tmp_path.iterdir()] == ["pipe.csv"]


def test_the_demo_keeps_out_of_a_real_job(call, tmp_path):
    (tmp_path / "footfall.toml").write_text('store = "real"')
    status, _, errors = call("demo", ".")
    assert (status, "not the demo's" in errors) == (2, True)


@pytest.mark.slow
def test_a_refusal_from_standard_input_exits_3_with_no_traceback(cli, prefect_api):
    done = cli("run", "-", "--store", "store", input="month,value\n2020-01,5\n2020-02,-6\n")
    assert done.returncode == 3
    assert "row 3" in done.stderr.lower()
    assert "Traceback" not in done.stderr
    assert Store("store").ledger().deliveries[0].name == "standard input"


@pytest.mark.slow
def test_a_missing_file_gets_one_line_and_the_webhook_hears_of_it(cli, webhook):
    done = cli("run", "absent.csv", env=os.environ | {"FOOTFALL_WEBHOOK": webhook.url})
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    (said,) = webhook.said
    assert "There is no file" in done.stderr
    assert said.startswith("footfall: The run failed. There is no file")


@pytest.mark.slow
def test_a_full_disk_gets_one_line(cli, write):
    def with_little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5_000, 5_000))

    done = cli("run", write("q.csv"), preexec_fn=with_little_room, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})
    assert (done.returncode, "free space" in done.stderr.splitlines()[-1]) == (1, True)
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "--horizon", "soon"], "setting 'horizon'"),
        (["run", "--set", "webhook=https://example.org/hunter2"], "FOOTFALL_WEBHOOK"),
        (["run", "--config", "absent.toml"], "no settings file"),
        (["serve", "--host", "127.1"], "FOOTFALL_PASSWORD"),
        (["rollback"], "no run yet"),
        (["init", "--store", "https://me:hunter2@example.org/x"], "not supported"),
        (["pretrain", "--out", "."], "is a folder"),
        (["pretrain", "--data", "absent"], "absent is not a folder"),
        (["inspect", "absent.csv"], "absent.csv"),
        (["impact", "absent.csv", "--start", "spring"], "not a month"),
    ],
)
def test_wrong_usage_exits_2_with_one_line(call, arguments, message):
    status, output, errors = call(*arguments)
    assert (status, output, len(errors.splitlines())) == (2, "", 1)
    assert message in errors
    assert "hunter2" not in errors


def test_pretraining_writes_weights_that_load(call, tmp_path):
    assert call("pretrain", "--steps", 1, "--out", "new/weights.safetensors")[0] == 0
    one, other = pretrained((tmp_path / "new/weights.safetensors").read_bytes())
    assert not one.embed.weight.equal(other.embed.weight)


@pytest.mark.slow
def test_pretraining_learns_from_a_folder_and_records_its_files(call, tmp_path):
    (archive := tmp_path / "archive").mkdir()
    assert "has no files" in call("pretrain", "--data", archive)[2]
    text = "month,visitors\n" + "".join(f"{2015 + n // 12}-{n % 12 + 1:02},{900 + n * n % 97}\n" for n in range(60))
    (archive / "castle.csv").write_text(text)
    assert call("pretrain", "--steps", 4, "--out", "simulated")[0] == 0
    assert call("pretrain", "--steps", 4, "--out", "real", "--data", archive)[0] == 0
    real, simulated = (pretrained((tmp_path / name).read_bytes())[0] for name in ("real", "simulated"))
    assert not real.out.weight.equal(simulated.out.weight)
    with safetensors.safe_open(tmp_path / "real", "np") as weights:
        assert json.loads(weights.metadata()["recipe"])["data"] == {"castle.csv": sha256(text.encode()).hexdigest()}


@pytest.mark.parametrize(
    ("text", "cause"), [("month,visitors\n2020-01,5\n2020-02,7\n2020-03,6\n", "too little"), ("Notes\n", "month")]
)
def test_pretraining_names_a_file_that_it_cannot_learn_from(call, tmp_path, text, cause):
    (archive := tmp_path / "archive").mkdir()
    (archive / "odd.csv").write_text(text)
    status, _, errors = call("pretrain", "--data", archive)
    assert status == 3
    assert all(words in errors for words in ("odd.csv", cause, "out of the folder"))


@pytest.mark.slow
def test_run_list_verify_and_roll_back(call, write, prefect_api, bucket_on, tmp_path):
    inbox = bucket_on("moto")
    Store(inbox).backend.put("dec.csv", write("dec.csv", first="2019-12").read_bytes())
    assert call("init", "--store", "store")[0] == 0
    assert call("init")[0] == 2
    status, output, _ = call("run", write("q.csv", last="2019-11"), *QUICK, "--decimal", ".", "--remember", "--json")
    assert (status, json.loads(output)["status"]) == (0, "published")
    assert tomllib.loads((tmp_path / "footfall.toml").read_text()) == {"store": "store", "decimal": "."}
    assert call("run", f"{inbox}/dec.csv", *QUICK)[0] == 0

    status, output, _ = call("runs", "--verify")
    assert [line.split()[:3] for line in output.splitlines()][2] == ["*", "2019-12", "live"]
    assert (status, output.splitlines()[-1]) == (0, "Every file matches its hash.")
    (tmp_path / "store" / Store("store").ledger().run / "report.html").write_text("edited")
    status, output, _ = call("runs", "--verify", "--json")
    assert (status, len(json.loads(output)["damaged"])) == (1, 1)

    assert call("rollback")[0] == 0
    assert len(footfall.load("store", table="history")) == 47
    assert call("withdraw", "--month", "2019-11", "--no-retrain")[0] == 0
    assert "withdrawal of 2019-11" in call("runs")[1]
    assert call("withdraw")[0] == 2


def test_inspect_checks_against_the_history_and_writes_nothing(call, intake, write, tmp_path):
    status, output, _ = call("inspect", write("q.csv", last="2019-11"))
    assert (status, output.splitlines()[0]) == (0, "q.csv: 47 figures, 2016-01 to 2019-11.")
    assert [path.name for path in tmp_path.iterdir()] == ["q.csv"]
    intake.run("q.csv")
    before = Store("store").ledger()
    status, output, _ = call(
        "inspect", write("dec.csv", "2019-12", changes={"2019-12": 7e5}), "--store", "store", "--json"
    )
    assert (status, json.loads(output)["verdict"]["passed"]) == (3, False)
    assert Store("store").ledger() == before


def test_impact_writes_the_report_of_the_python_api_with_no_store(call, write, q_city, tmp_path):
    status, output, _ = call("impact", write("q.csv", last="2020-12"), "--start", "2020-01", "--no-retrain", "--json")
    (row,) = json.loads(output)["summary"]
    assert (status, row["actual"]) == (0, q_city.value[48:].sum())
    assert row["expected"] == pytest.approx(footfall.impact(q_city, "2020-01", retrain=False).summary.expected[0])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["footfall-impact", "q.csv"]
    assert (tmp_path / "footfall-impact/report.html").is_file()


@pytest.mark.slow
def test_a_look_that_finds_nothing_new_loads_no_model_gate_report_or_prefect(serverless, write):
    write("inbox/q.csv")
    serverless.run(inbox="inbox", retrain=True, detect=True)
    arguments = ["run", "--inbox", "inbox", "--store", "store", "--set", "settle_seconds=0", "--set", "lag_days=3650"]
    code = "import sys, footfall.cli\ntry: footfall.cli.main()\nfinally: print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", code, *arguments, "--json"], capture_output=True, text=True)
    assert json.loads(done.stdout)["status"] == "nothing new"
    heavy = {"torch", "great_expectations", "prefect", "distributed", "sklearn", "scipy", "numba", "footfall.report"}
    assert not heavy.intersection(done.stderr.split())
