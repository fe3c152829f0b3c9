"""The five source studies again, on figures that no method has seen, beside naive baselines.

python benchmarks/studies.py DATA [STUDY...]    q-city, bp, motorway, direct, bikes, intervals; without any, all

The folder holds the files that docs/studies.md lists. Each study takes one core, and is printed when it ends.
"""

import sys
import time
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed

import footfall
from footfall import compare, dispatch
from footfall.comparing import read_table
from footfall.methods import make

NAIVE = ["naive", "seasonal-naive"]
SHORT_NAIVE = [*NAIVE, "weekly-naive"]
REGRESSIONS = ["linear", "ridge", "relu-network"]
HELD = 0.15  # of the time, where the figures are more frequent than monthly
SEEDS = 3


def show(title, table):
    print(f"\n{title}\n{table.to_string(index=False, float_format=lambda number: f'{number:,.3f}')}")


def scored(title, data, methods, seeds=SEEDS, future=False, **settings):
    """Scores are the median over seeds."""
    found = compare(data, methods, seeds=seeds, future=future, **settings)
    spread = found.seeds.groupby("method").rmse.agg(rmse_least="min", rmse_most="max")
    show(f"{title}; held out from {found.plan.test_times[0]}", found.table.join(spread, on="method"))
    if len(found.failures):
        show("Failures", found.failures)
    return found


def last_part(steps, horizon, step):
    return {"horizon": horizon, "step": step, "origins": (round(HELD * steps) - horizon) // step + 1}


def q_city(folder):
    history = footfall.read(folder / "q_city.csv")
    before = history[history.month < "2020"]
    found = scored("Q city, 2019", before, ["q-city-lstm", "default", *NAIVE], 20, horizon=12, origins=1)
    totals = found.backtest.groupby(["method", "seed"])[["forecast", "actual"]].sum()
    show("Its total", totals.groupby("method").median().reset_index())

    past, actual = before.set_index("month").value, history.value[history.month >= "2020"].sum()
    rows = []
    for name in found.ranked:
        for seed in range(20 if make(name).random else 1):
            expected = make(name, seed).fit(past, 12).forecast(past, 12).sum()
            rows.append({"method": name, "expected": expected, "loss_percent": 100 * (1 - actual / expected)})
    spread = pd.DataFrame(rows).groupby("method").agg(["median", "min", "max"])
    show(f"2020 without COVID-19, against an actual {actual:,.0f}", spread.reset_index())


def bp(folder):
    data, methods = (
        folder / "methods/shanghai_inbound_monthly.csv",
        ["bp-1", "bp-3", "bp-5", "arima", "default", *NAIVE],
    )
    found = scored("Shanghai, a month ahead", data, methods, until="2019", horizon=1, origins=24, step=1)
    show("MAPE by series", found.scores.pivot_table("mape", "method", "series", "median").reset_index())


def motorway(folder):
    methods = ["stacked-lstm", "one-layer-lstm", "three-layer-lstm", "arima", *SHORT_NAIVE]
    for path in sorted(folder.glob("methods/webtris_*.csv")):
        steps = len(read_table(path))
        held = last_part(steps, 1, 1 if steps < 10_000 else 5)
        scored(f"{path.name}, 15 minutes ahead", path, methods, columns=["Total Carriageway Flow"], **held)


def direct(folder):
    table = read_table(folder / "methods/ETTh1.csv")
    methods = ["direct-lstm", "direct-lstm-multi", "janet", "indrnn", "bilstm", "arima", *NAIVE]
    held = last_part(len(table), 4, 1)
    found = scored("ETTh1, 1 to 4 hours ahead", table, methods, columns=["OT"], observed=["*"], **held)
    trained = table.OT[table.time <= found.plan.origins[0]]
    print(f"One scaled unit is {trained.max() - trained.min():.2f} degrees.")


def bikes(folder):
    methods, folder = [*REGRESSIONS, *SHORT_NAIVE], folder / "methods"
    table = read_table(folder / "uci_bike_hour.csv")
    known, held = ["holiday", "workingday", "weathersit", "temp", "hum", "windspeed"], last_part(len(table), 24, 24)
    scored("UCI hires, a day ahead", table, methods, columns=["cnt"], known=known, **held)

    stations = pd.read_csv(folder / "bayarea_bike_stations.csv", dtype={"station_id": str})
    stations = stations.groupby("station_id")[["name", "dock_count", "landmark"]].last()  # some moved
    known = ["mean_temp_f", "mean_humidity", "mean_wind_speed_mph", "precipitation_in"]
    weather = pd.read_csv(folder / "bayarea_bike_weather_daily.csv", parse_dates=["date"], index_col=["city", "date"])
    weather = weather[known].replace("T", 0).astype(float)  # T is a trace of rain
    hires = pd.read_csv(folder / "bayarea_bike_hourly_by_station.csv", parse_dates=["ds"])
    table = hires.melt("ds", var_name="unique_id", value_name="y")
    table[known] = weather.reindex([table.unique_id.map(stations.landmark), table.ds.dt.normalize()]).to_numpy()
    # The last day keeps its weather and loses its hires: it is the day to dispatch for.
    table["y"] = table.y.mask(table.ds >= table.ds.max().normalize())
    held = last_part(len(hires), 24, 24)
    found = scored("Bay Area stations, a day ahead", table, methods, 1, future=True, known=known, **held)
    moves = dispatch(found, stations.dock_count // 2, stations.dock_count).join(stations.name, on="series")
    show(f"Dispatch for {table.ds.max():%Y-%m-%d} by {found.best}, from half-full docks", moves)
    print(f"{len(moves)} stations: bring {moves.move.clip(lower=0).sum()}, take {-moves.move.clip(upper=0).sum()}.")


def intervals(folder):
    """Not a study: how often a named model's published intervals hold the next year's months and total."""
    rows = []
    for file in ("panels/japan_arrivals.csv", "panels/eurostat_nights.csv", "australia_nights.csv"):
        history = footfall.read(folder / file)
        history = history[history.month < "2020"]
        later = history.month > history.month.max() - pd.DateOffset(years=1)
        whole = history[later].groupby("series").value.sum(min_count=12).dropna().reset_index()
        for model in ("seasonal-naive", "ridge"):
            outlook, row = footfall.outlook(history[~later], model=model), {"file": file, "model": model}
            totals = outlook.total(outlook.months[0], outlook.months[11])
            for span, table in (("month", outlook.table().merge(history[later])), ("year", totals.merge(whole))):
                for level in (80, 95):
                    row[f"{span} {level}"] = 100 * table.value.between(table[f"lo{level}"], table[f"hi{level}"]).mean()
            rows.append(row)
    show("Coverage of the monthly run's intervals", pd.DataFrame(rows))


# The longest come first, so that no core is left idle at the end.
STUDIES = {"motorway": motorway, "direct": direct, "bikes": bikes, "q-city": q_city, "bp": bp, "intervals": intervals}


def printed_by(study, folder):
    start = time.process_time()
    with redirect_stdout(StringIO()) as output:
        STUDIES[study](folder)
    return f"{output.getvalue()}\n{study}: {time.process_time() - start:.0f} s of processor time"


if __name__ == "__main__":
    if len(sys.argv) < 2 or set(sys.argv[2:]) - set(STUDIES):
        sys.exit(__doc__)
    jobs = (delayed(printed_by)(study, Path(sys.argv[1])) for study in sys.argv[2:] or STUDIES)
    for text in Parallel(-1, return_as="generator_unordered")(jobs):
        print(text, flush=True)
