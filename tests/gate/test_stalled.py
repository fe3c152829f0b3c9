import os
import time

import pandas as pd
import pytest

from footfall.intake import inbox
from footfall.run.state import HistoryState
from footfall.settings import Settings

pytestmark = pytest.mark.usefixtures("plain_suites")

HEAD = b"series,month,value\n"


@pytest.mark.parametrize(
    ("data", "settings"), [(HEAD + b"A,2020-01,1234\n".rjust(4096 - len(HEAD)), {}), (HEAD, {"sum_days": True})]
)
def test_a_text_file_that_ends_a_line_but_may_go_on_is_left_for_an_hour(tmp_path, data, settings):
    (file := tmp_path / "visits.csv").write_bytes(data)
    for age, taken in [(600, []), (3700, [data])]:
        os.utime(file, (time.time() - age,) * 2)
        assert [one.data for one in inbox.read_inbox(str(tmp_path), (), Settings(**settings))] == taken


@pytest.mark.parametrize("order", ["series", "month"])
@pytest.mark.parametrize("share", [0.4, 0.99])
def test_a_copy_cut_at_a_line_adds_only_true_figures_and_is_completed(tmp_path, panel, past, order, share):
    settings, state, seen = Settings(settle_seconds=0), HistoryState(history=past), set()
    lines = panel.sort_values(order, kind="stable").to_csv(index=False).encode().splitlines(keepends=True)
    for count in (int(share * len(lines)), len(lines)):
        (tmp_path / "visits.csv").write_bytes(b"".join(lines[:count]))
        (file,) = inbox.read_inbox(str(tmp_path), seen, settings)
        seen.add((file.sha256, file.name))
        if (verdict := state.check(file, settings)).passed:
            state = state.merged(file.table, state.receipt(file, settings), verdict, settings)
        assert len(state.history.merge(panel)) == len(state.history)
    pd.testing.assert_frame_equal(state.history.astype({"series": str}), panel)
