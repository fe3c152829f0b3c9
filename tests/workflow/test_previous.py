import pandas as pd

from footfall.run.previous import PreviousForecasts
from footfall.settings import Settings


def test_only_the_newest_forecasts_that_can_be_scored_are_held_but_the_previous_one_is_whole(monkeypatch):
    read = []

    def vintage(month):
        def table():
            read.append(month)
            months = pd.date_range(month, periods=13, freq="MS")[1:]
            return pd.DataFrame({"series": "Annex", "month": months, "forecast": 1.0})

        return table

    monkeypatch.setattr("footfall.run.previous.TRACKED_ROWS", 5)
    tables = {(f"2020-{month:02}", "reconstructed"): vintage(f"2020-{month:02}") for month in range(2, 12)}
    tables["2020-01", "live"] = vintage("2020-01")
    due, previous = PreviousForecasts(tables).before("2020-10", "live", Settings(rename={"Annex": "Wing"}))
    assert due.groupby(due.as_of.dt.month).size().to_dict() == {7: 3, 8: 2, 9: 1}
    assert read == ["2020-09", "2020-08", "2020-07", "2020-01"]
    assert (len(previous), previous.month.min(), {*previous.series}) == (12, pd.Timestamp("2020-02"), {"Wing"})
