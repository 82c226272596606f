"""What the commands do before any job runs."""

import subprocess

import pytest
from surveys import write_row, write_settings, write_sheet

from ringpool.commands import run
from ringpool.commands.check import check_survey
from ringpool.commands.demo import simulate_once
from ringpool.errors import InputError
from ringpool.inputs.survey import read_survey
from ringpool.simulate import demos
from ringpool.workflow.plan import Plan


@pytest.fixture
def survey(tmp_path):
    write_sheet(tmp_path, "observations.csv", [write_row(tmp_path, "x", 1)])
    return tmp_path


@pytest.mark.parametrize("flag", ["-n", "-S", "--list-changes=code", "--delete-temp-output"])
def test_a_question_to_snakemake_is_not_taken_for_a_run(survey, monkeypatch, flag):
    monkeypatch.setattr(run, "watch", lambda *_: pytest.fail("the answer is hidden in the log"))
    monkeypatch.setattr(subprocess, "run", lambda args, **_: subprocess.CompletedProcess(args, 0))
    assert run.run_survey(survey, extra=[flag]) == 0


def test_a_path_in_no_ones_home_is_a_missing_file(survey, capsys):
    write_settings(survey, mass_models={"m": "~models/a.csv"}, pool={"saved": "~pools/b.parquet"})
    assert check_survey(survey) == 1
    said = capsys.readouterr().out
    assert "a.csv" in said and "b.parquet" in said
    assert Plan(read_survey(survey), {}, store=print).models() == [{"file": "~models/a.csv"}]


@pytest.mark.parametrize("own", ["observations.csv", "config.yaml"])
def test_the_demo_never_overwrites_a_users_sheet_or_settings(tmp_path, monkeypatch, own):
    monkeypatch.setattr(demos, "write_survey", lambda *_, **__: pytest.fail("overwritten"))
    (tmp_path / "config").mkdir()
    for name in (own, "truth.csv"):
        (tmp_path / "config" / name).write_text("mine")
    with pytest.raises(InputError, match=f"already holds config/{own}"):
        simulate_once(tmp_path, "fomalhaut", 0)
