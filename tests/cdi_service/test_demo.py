import shlex
import subprocess

from tests.network import json_of, run_cdi


def test_the_demo_runs_twice_beside_a_real_installation_and_its_hints_work(tmp_path):
    real = {"CDI_HOME": str(tmp_path / "real"), "CDI_DATABASE_URL": f"sqlite:///{tmp_path / 'real.sqlite'}"}
    run_cdi("demo", "--dir", tmp_path / "the demo", **real)
    shown = run_cdi("demo", "--dir", tmp_path / "the demo", **real).stdout.decode()
    assert [path.name for path in tmp_path.iterdir()] == ["the demo"]
    batches = json_of(run_cdi("--home", tmp_path / "the demo/home", "batch", "list", "--json"))
    assert [batch["status"] for batch in batches] == [
        "promoted",
        "promoted",
        "empty",
        "promoted",
        "rolled_back",
        "promoted",
    ]
    hints = shown.rpartition("== Your turn")[2].splitlines()[1:]
    done = [subprocess.run(shlex.split(hint), capture_output=True, check=False) for hint in hints]
    assert [(one.returncode, one.stderr) for one in done] == [(1, b"")] + [(0, b"")] * 5


def test_the_demo_refuses_a_folder_that_is_not_its_own(tmp_path):
    (tmp_path / "home").mkdir()
    assert b"no demo made" in run_cdi("demo", "--dir", tmp_path, status=1).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
