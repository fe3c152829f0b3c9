import os

import pandas as pd
from typer.testing import CliRunner

import footfall
from footfall.cli import app, running
from footfall.report import first_screen
from footfall.run.outcome import RunOutcome


def test_the_demo_of_several_sites_delivers_two_months_that_are_labelled_as_made_up(run, tmp_path, monkeypatch):
    started = []

    def start(flow, options, files):
        started.append((options.settings(), footfall.read(*files)))
        return RunOutcome(published=["a run"])

    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(running, "_start", start)
    monkeypatch.setattr(running, "_print_outcome", lambda outcome, json: None)
    assert CliRunner().invoke(app, ["demo", str(tmp_path), "--sites"]).exit_code == 0
    (_, history), (settings, month) = started
    assert set(month.month) == {history.month.max() + pd.DateOffset(months=1)} and len(month) == 6
    assert settings.store == str(tmp_path / "sites/demo-store")
    both = pd.concat([history, month]).sort_values(["series", "month"], ignore_index=True)
    contents = run(both, **settings.model_dump(exclude_defaults=True))
    assert "made-up" in first_screen.title(contents)
    assert {"Roof repairs: Castle"} < {point.label for point in first_screen.points(contents)}
    assert contents.plan.targets.series.tolist() == ["All series"]
