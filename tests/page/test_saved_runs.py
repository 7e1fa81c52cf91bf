import base64
from pathlib import Path

import numpy as np
import pytest
import torch

from lab.files import BookError
from lab.page import _run_record
from lab.page._channel import REPORT
from lab.page._run_inputs import describe
from lab.page.saved_runs import saved_run


@pytest.fixture
def call(tmp_path, monkeypatch, shown):
    """Calls saved_run as a command would, with a run already accepted. Returns the run and the steps executed."""
    monkeypatch.setattr(_run_record, "SOURCES", tmp_path)

    def call(command="", fresh="", rate=1.0, data=(1, 2), fault_from=99, fault=1.0, **options):
        monkeypatch.setenv("LMBOOK_COMMAND", command)
        monkeypatch.setenv("LMBOOK_FRESH", fresh)
        executed = []

        def experiment(rate, data):
            for step in range(10):
                executed.append(step)
                yield {"loss": rate / (step + 1) + fault * (step >= fault_from)}
            return {"w": torch.tensor([rate])}

        inputs = {"rate": rate, "data": np.array(data)}
        options |= {"replay": 3, "summarize": lambda run: {"last": run.steps[-1]["loss"]}, "spread": 0.01}
        return saved_run("demo", experiment, inputs, **options), len(executed)

    call("accept")
    (tmp_path / "Runs").mkdir()
    for output in shown:
        for name, content in output.get(REPORT, {}).get("files", {}).items():
            Path(name).write_bytes(base64.b64decode(content))
    shown.clear()
    return call


@pytest.mark.parametrize("command", ["", "build", "check", "accept"])
def test_matching_settings_replay_the_start_and_load_the_rest(call, shown, command):
    run, executed = call(command)
    assert executed == 3
    assert run.column("loss").tolist() == [1 / n for n in range(1, 11)] and run.weights["w"].item() == 1
    assert "as far as record 3 of 10" in shown[-1]["text/plain"]


@pytest.mark.parametrize(
    "change, reason", [({"rate": 2.0}, "saved: rate"), ({"data": (1, 3)}, "saved: data"), ({"fault_from": 2}, "step 3")]
)
def test_a_change_fails_the_check_and_runs_whole_for_a_reader(call, shown, change, reason):
    with pytest.raises(BookError, match=reason):
        call("check", **change)
    assert call(**change)[1] == 10
    assert reason in shown[-1]["text/plain"]


@pytest.mark.parametrize("request_", [{"rerun": True}, {"command": "build", "fresh": "1"}])
def test_a_reader_who_asks_sees_the_new_run(call, request_):
    run, executed = call(fault_from=5, **request_)
    assert executed == 10 and run.steps[-1]["loss"] == 1.1


def test_a_fresh_check_compares_the_whole_run_and_hands_over_the_saved_one(call):
    run, executed = call("check", "1", fault_from=5, fault=0.03)
    assert executed == 10 and run.steps[-1]["loss"] == 0.1
    with pytest.raises(BookError, match="last: expected 0.1, found 0.15, tolerance 0.04"):
        call("check", "1", fault_from=5, fault=0.05)


@pytest.mark.parametrize("name", ["demo.json", "demo.safetensors"])
def test_a_damaged_file_is_named(call, tmp_path, name):
    (tmp_path / "Runs" / name).write_text("oops")
    with pytest.raises(BookError, match=f"Cannot read .*{name}"):
        call("check")


def test_a_model_is_described_by_its_weights():
    model = torch.nn.Linear(2, 2)
    before = describe({"model": model})
    assert before == describe({"model": model})
    model.bias.data[0] += 1
    assert before != describe({"model": model})
