from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

import footfall
from footfall.run.published import Published
from footfall.store import Store


def test_a_published_forecast_is_repeated_from_the_store_alone(office):
    months = pd.date_range("2016-01", "2020-12", freq="MS")
    flights = np.random.default_rng(0).integers(70, 130, len(months))
    city = pd.read_csv(files("footfall.demo") / "q_city.csv")[:47]
    city.assign(Visitors=city.iloc[:, 1] * flights[:47]).iloc[:, [0, -1]].to_csv("q.csv", index=False)
    pd.DataFrame({"month": months, "flights": flights}).to_csv("flights.csv", index=False)
    office.run("q.csv", drivers="flights.csv", accept="Made up")
    Path("flights.csv").unlink()
    before = {path: path.stat().st_mtime_ns for path in Path("store").rglob("*")}

    again = Published.of(Store("store")).outlook
    pd.testing.assert_frame_equal(again.table(), footfall.load("store"), check_exact=True, check_dtype=False)
    assert again.parts().drivers.any()
    assert before == {path: path.stat().st_mtime_ns for path in Path("store").rglob("*")}
