import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import footfall
from footfall import DataError, SettingsError
from footfall.comparing import read_table
from footfall.reading.any_frequency import read_pasts
from footfall.reading.delivery import ReadLog
from footfall.settings.comparing import Comparing


def read(data, **options):
    return read_pasts(data, Comparing.of(**options), ReadLog())


@pytest.fixture
def saved(tmp_path):
    def save(content, encoding="utf-8"):
        path = tmp_path / "figures.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


def lines(series, row, head="Time,Visits"):
    return "\n".join([head, *(row.format(t=time, v=value) for time, value in series.items())]) + "\n"


def same(past, series):
    assert past.values.index.tolist() == series.index.tolist()
    np.testing.assert_array_equal(past.values, series)


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("time,Visits", "{t:%Y-%m-%dT%H:%M:%S}+01:00,{v:g}"),
        ("Datum;Uhrzeit;Visits", "{t:%d.%m.%Y};{t:%H:%M};{v:.0f},0"),
        ("Date\tVisits", "{t:%m/%d/%y %I:%M %p}\t{v:,.0f}"),
        ("Date,Visits", "{t:%d/%m/%y %H:%M},{v:g}"),
        ("Date,Slot,Visits", "{t:%d %b %Y},{t:%H}:00-{t:%H}:59,{v:g}"),
        ("Gate counts,,\n2024-02-01,,\n,,\nday,hr,Visits", "{t:%Y%m%d},{t.hour},{v:g}"),
        ("year,month,day,hour,Visits", "{t.year},{t.month},{t.day},{t.hour},{v:g}"),
        ("日期,Visits,备注", "{t.year}年{t.month}月{t.day}日 {t:%H:%M},{v:g},游客人数正常"),
        ("Time,Visits\n,people", "{t},{v:g}"),
    ],
)
def test_hours_are_read_as_people_write_them(saved, hourly, head, row):
    same(read(saved(lines(hourly, row, head), "gb18030"))["Visits"], hourly)


@pytest.mark.parametrize("kind", ["xlsx", "split", "serial", "parquet", "gzip", "utf-16"])
def test_hours_are_read_as_programs_save_them(saved, tmp_path, hourly, kind):
    table, path = hourly.rename_axis("Time").reset_index(), tmp_path / "figures.xlsx"
    if kind == "split":  # the date only beside midnight
        table = table.assign(Day=table.Time.dt.date.where(table.Time.dt.hour == 0), Time=table.Time.dt.time)
    if kind == "serial":
        table["Time"] = (table.Time - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
    table.to_excel(path, index=False, startrow=2)
    text = table.to_csv(index=False)
    others = {"gzip": gzip.compress(text.encode()), "utf-16": text.encode("utf-16"), "parquet": table.to_parquet()}
    same(read(saved(others[kind]) if kind in others else path)["Visits"], hourly)


@given(
    st.sampled_from(["5min", "15min", "h", "D", "7D", "MS", "3MS"]), st.sets(st.integers(1, 57), max_size=9), st.data()
)
def test_rows_in_any_order_with_gaps_and_copies_give_the_same_series(freq, gaps, data):
    whole = pd.Series(np.arange(60.0) ** 2, pd.date_range("2021-01-01", periods=60, freq=freq), name="y")
    kept = [row for row in range(60) if row not in gaps]
    same(read(whole.iloc[data.draw(st.permutations([*kept, 0]))])["y"], whole.iloc[kept].reindex(whole.index))


def test_the_hour_that_comes_twice_is_its_mean_and_the_one_that_never_came_is_missing(saved):
    times = pd.date_range("2023-03-20", "2023-11-02", freq="h", tz="Europe/Berlin")
    series = pd.Series(np.where(times == "2023-10-29 02:00+01:00", 30, 10), times, name="Visits")
    for data in (series, saved(lines(series, "{t:%d.%m.%Y %H:%M},{v}"))):
        values = read(data)["Visits"].values
        assert values[values != 10].to_dict() == pytest.approx(
            {pd.Timestamp("2023-03-26 02:00"): np.nan, pd.Timestamp("2023-10-29 02:00"): 20}, nan_ok=True
        )


def test_dates_that_read_two_ways_are_asked_about(saved, hourly):
    path = saved(lines(hourly[:96], "{t:%d/%m/%Y %H:%M},{v:g}"))
    with pytest.raises(DataError, match=r"could be 08 January 2024 or 01 August 2024. Say which with --date-order"):
        read(path)
    same(read(path, date_order="dmy")["Visits"], hourly[:96])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2024-01-32 05:00,7", r"'2024-01-32 05:00' \(cell A506\) is not a date"),
        (",7", "The empty cell A506 is not a date"),
        ("2024-01-09 15:00,7", "different figures for 2024-01-09 15:00"),
        ("2024-01-09 02:00,7", "different figures for 2024-01-09 02:00"),
        ("2042-01-09 15:00,7", "Nothing lies between 2024-01-28 23:00:00 and 2042"),
        ("2024-01-29 00:00,about 7", "holds 'about 7' at 2024-01-29"),
    ],
)
def test_a_slip_is_pointed_at(saved, hourly, row, message):
    with pytest.raises(DataError, match=message):
        read(saved(lines(hourly, "{t},{v:g}") + row))


def test_totals_repeated_headings_and_a_first_row_without_a_figure_do_no_harm(saved, hourly):
    text = lines(hourly[:99], "{t},{v:g}", "Time,Visits\n2024-01-07 23:00,") + lines(hourly[99:], "{t},{v:g}")
    same(read(saved(text + "Total,123456\nSource: turnstiles\n"))["Visits"], hourly)


@pytest.mark.parametrize(
    ("text", "unit", "times"),
    [
        ("Year,Quarter,Visitors ¶ 2022,3,5 ¶ 2022,4,6 ¶ 2023,1,7 ¶ 2023,2,8", "quarters", ("2022-07", "QS")),
        ("Year,,Visitors ¶ 2022,Q3,5 ¶ ,Q4,6 ¶ 2023,Q1,7 ¶ ,Q2,8", "quarters", ("2022-07", "QS")),
        ("Site,Q3 2022,Q4 2022,Q1 2023,Q2 2023 ¶ Visitors,5,6,7,8", "quarters", ("2022-07", "QS")),
        ("ds,Visitors ¶ 2022-07-01,5 ¶ 2022-10-01,6 ¶ 2023-01-01,7 ¶ 2023-04-01,8", "3 months", ("2022-07", "QS")),
        ("week,Visitors ¶ 2020-W52,5 ¶ 2020-W53,6 ¶ 2021-W01,7 ¶ 2021-W02,8", "weeks", ("2020-12-21", "7D")),
        ("Jahr;KW;Visitors ¶ 2023;51;5 ¶ 2023;52;6 ¶ 2024;1;7 ¶ 2024;2;8", "weeks", ("2023-12-18", "7D")),
    ],
)
def test_quarters_and_weeks_are_compared_and_a_run_says_what_they_are(saved, text, unit, times):
    path = saved(text.replace(" ¶ ", "\n"))
    same(read(path)["Visitors"], pd.Series([5, 6, 7, 8], pd.date_range(times[0], periods=4, freq=times[1])))
    with pytest.raises(DataError, match=f"{unit}.*footfall compare"):
        footfall.read(path)


def test_a_week_that_its_year_does_not_have_is_pointed_at(saved):
    with pytest.raises(DataError, match=r"'2023-W53' \(cell A4\) is not a date"):
        read(saved("week,Visitors\n2023-W51,5\n2023-W52,6\n2023-W53,7\n2024-W01,8"))


def test_times_that_are_events_or_no_times_at_all_are_refused(saved):
    times = pd.Timestamp("2024") + pd.to_timedelta(np.random.default_rng(0).integers(60, 70, 99).cumsum(), "min")
    with pytest.raises(DataError, match="not evenly spaced"):
        read(pd.Series(1.0, times))
    with pytest.raises(DataError, match="For days or hours, give a column of times"):
        read(saved("a,b\n1,2\n3,4\n"))
    with pytest.raises(DataError, match="has no times"):
        read(pd.Series([1, 2, 3]))


def test_sites_may_be_columns_names_or_numbers(saved, daily):
    long = daily.rename(columns={"Mill": "Old Mill"}).rename_axis("Date").melt(ignore_index=False, var_name="Site")
    long.iloc[-1, 0] = "old\xa0mill"
    numbered = long.assign(Site=np.repeat([2, 41], 300)).rename(columns={"Site": "station_id"})
    for table, name in ((daily, "Mill"), (long, "Old Mill"), (numbered, "41")):
        pasts = read(saved(table.to_csv()))
        assert len(pasts) == 2 and pasts[name].values.index.freqstr == "D"
        same(pasts[name], daily.Mill)


@pytest.fixture
def hires(hourly):
    draw = np.random.default_rng(3)
    table = pd.DataFrame({"instant": range(len(hourly)), "casual": draw.poisson(40, len(hourly))}, hourly.index)
    return table.assign(cnt=table.casual + hourly, temp=draw.random(len(hourly)), registered=hourly)


def test_the_total_is_forecast_and_no_column_becomes_a_driver_unasked(hires):
    (past,) = read(hires).values()
    assert past.values.name == "cnt" and not past.known.size and not past.observed.size
    past = read(hires, columns="cnt", known="temp", observed="casual")["cnt"]
    assert (list(past.known), list(past.observed)) == (["temp"], ["casual"])


@pytest.mark.parametrize("known", ["*", "registered"])
def test_a_part_of_the_target_cannot_be_known_ahead(hires, known):
    with pytest.raises(SettingsError, match=r"'cnt' is made up of .*'registered'"):
        read(hires, columns="cnt", known=known)


def test_months_go_through_the_monthly_reader_with_its_flags(saved, q_city, daily):
    months = q_city.set_index("month").value
    grid = q_city.assign(Year=q_city.month.dt.year, m=q_city.month.dt.strftime("%b")).pivot_table("value", "Year", "m")
    for text in (grid.to_csv(), lines(months, "{t:%d/%m/%Y},{v:g}")):
        same(*read(saved(text)).values(), months)
    same(read(saved(daily.to_csv()), sum_days=True)["Mill"], daily.Mill[:"2023-09"].resample("MS").sum())
    assert list(read_table(saved(daily.to_csv()))) == ["time", "Castle", "Mill"]


def test_a_monthly_file_may_hold_a_driver_for_each_series(saved, q_city):
    both = pd.concat([q_city.assign(series=name, flights=q_city.index % size) for name, size in (("A", 5), ("B", 7))])
    pasts = read(saved(both.rename(columns={"value": "arrivals"}).to_csv(index=False)), known="flights")
    assert {name: past.known.flights.max() for name, past in pasts.items()} == {"A": 4, "B": 6}
    same(pasts["B"], q_city.set_index("month").value)
