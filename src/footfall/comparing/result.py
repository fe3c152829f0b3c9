"""What a comparison found, as tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from footfall.comparing.plan import BacktestPlan
from footfall.comparing.trials import Trial
from footfall.history import metrics
from footfall.languages import translated
from footfall.methods import Past
from footfall.settings.comparing import Comparing

MAX_STRETCHES = 10  # of the held-out time, each at least half a horizon long
MIN_STRETCHES = 3  # for a lead to be tested
MIN_LEAD = 2  # per cent: a lead that nobody would notice, however steady


@dataclass(frozen=True)
class Lead:
    """By how much the best method beat another, and whether that could be luck."""

    over: str
    percent: float  # by which its error is smaller
    won: int  # stretches of the held-out time
    stretches: int
    clear: bool


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """The results of a backtest of several methods. Each table is computed when it is first asked for."""

    pasts: Mapping[str, Past]
    plan: BacktestPlan
    trials: Sequence[Trial]
    settings: Comparing
    notes: Sequence[str] = ()  # how the data was read, and what was left out
    source: str = ""

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row a method, best first. With several seeds, each score is their median."""
        table = self.seeds.groupby("method", sort=False)[metrics.METRICS].median()
        firsts = {one.method: one for one in reversed(self.trials)}
        table["seconds"] = [firsts[name].seconds.sum() for name in table.index]
        table["failed"] = self.failures.groupby("method").series.nunique().reindex(table.index, fill_value=0)
        table = table.sort_values([self.ranked_by, "failed"], kind="stable").reset_index()
        table.insert(1, "rank", pd.array(table.index + 1, "Int64"))
        return table.assign(rank=table["rank"].where(table.mae.notna()))

    @property
    def best(self) -> str:
        return str(self.table.method[0])

    @property
    def ranked(self) -> list[str]:
        """The methods that gave any forecast, best first."""
        return list(self.table.dropna(subset="rank").method)

    @cached_property
    def zeros(self) -> float:
        """The per cent of held-out figures that are zero."""
        return float(100 * (self.actuals == 0).sum() / np.isfinite(self.actuals).sum())

    @property
    def ranked_by(self) -> str:
        """The metric that ranks. Where most figures are zero it is RMSE, as a forecast of nobody has the least MAE."""
        asked = self.settings.rank_by or ("rmse" if self.zeros > 50 else "mase")
        return "mae" if asked == "mase" and np.isnan(self.scales).all() else asked

    @cached_property
    def seeds(self) -> pd.DataFrame:
        """The scores over all series, for each method and seed."""
        return pd.DataFrame(
            {"method": one.method, "seed": one.seed} | metrics.scores(self.actuals, self.penalised(one), self.scales)
            for one in self.trials
        )

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The scores for each method, series and seed; none where it failed."""
        return pd.DataFrame(
            {"method": one.method, "series": name, "seed": one.seed}
            | metrics.scores(self.actuals[[row]], one.backtest[:, [row]], self.scales[[row]])
            | {"seconds": one.seconds[row]}
            for one in self.trials
            for row, name in enumerate(self.pasts)
            if name not in one.failures
        )

    @cached_property
    def backtest(self) -> pd.DataFrame:
        """Every held-out forecast, beside what happened."""
        axes = {"series": list(self.pasts), "origin": self.plan.origins, "step": range(1, self.plan.horizon + 1)}
        rows = pd.MultiIndex.from_product(list(axes.values()), names=list(axes)).to_frame(index=False)
        rows["time"] = np.tile(self.plan.times[self.plan.targets.ravel()], len(self.pasts))
        rows["actual"] = self.actuals.ravel()
        table = pd.concat(
            [_with_forecasts(rows, one.backtest).assign(method=one.method, seed=one.seed) for one in self.trials]
        )
        first = ["method", "series", "seed"]
        return table[first + list(table.columns.drop(first))].reset_index(drop=True)

    @cached_property
    def forecast(self) -> pd.DataFrame:
        """Past the end of the data, best method first. Each is trained again on everything, with the first seed."""
        times = next(iter(self.pasts.values())).times(self.plan.horizon)
        rows = pd.MultiIndex.from_product([list(self.pasts), times], names=["series", "time"]).to_frame(index=False)
        tables = {name: _with_forecasts(rows, self.trials_of(name)[0].future) for name in self.ranked}
        return pd.concat(tables, names=["method"]).reset_index("method").reset_index(drop=True)

    @cached_property
    def losses(self) -> pd.DataFrame:
        """The training loss at each step, by method, series and seed."""
        rows = [
            (one.method, name, one.seed, step, loss)
            for one in self.trials
            for name, losses in one.losses.items()
            for step, loss in enumerate(losses, 1)
        ]
        return pd.DataFrame(rows, columns=["method", "series", "seed", "step", "loss"])

    @cached_property
    def failures(self) -> pd.DataFrame:
        """Why a method gave no forecast for a series."""
        rows = [
            (one.method, name, one.seed, translated(why, self.settings.language))
            for one in self.trials
            for name, why in one.failures.items()
        ]
        return pd.DataFrame(rows, columns=["method", "series", "seed", "reason"])

    @cached_property
    def leads(self) -> dict[str, Lead]:
        """The best method's lead over each of the others, in their order."""
        return {name: self._lead(name) for name in self.ranked[1:]}

    @cached_property
    def actuals(self) -> np.ndarray:
        """Series x origins x steps."""
        values = pd.DataFrame({name: past.values for name, past in self.pasts.items()}).reindex(self.plan.times)
        return np.asarray(values.to_numpy().T[:, self.plan.targets])

    @cached_property
    def scales(self) -> np.ndarray:
        """Each series' unit of MASE, from the figures before the first origin."""
        seen = (past.until(self.plan.origins[0]) for past in self.pasts.values())
        return np.array([metrics.mase_scale(past.values.to_numpy(), past.season) for past in seen])

    def trials_of(self, method: str) -> list[Trial]:
        return [one for one in self.trials if one.method == method]

    def penalised(self, one: Trial) -> np.ndarray:
        """Where a method failed it gets the worst forecasts that any made, so that skipping never pays."""
        failed = np.array([name in one.failures for name in self.pasts])
        if not failed.any() or all(len(own.failures) == len(failed) for own in self.trials_of(one.method)):
            return one.backtest
        held = one.backtest.copy()
        for row in np.flatnonzero(failed):
            made = [other.backtest[0, row] for other in self.trials]
            errors = np.nan_to_num([metrics.nanmean(np.abs(own - self.actuals[row])) for own in made], nan=-1)
            held[0, row] = made[errors.argmax()]
        return held

    def scores_by(self, method: str, groups: np.ndarray) -> pd.Series:
        """The score that ranks, for each group of forecasts (origins x steps), on average over seeds."""
        power = 2 if self.ranked_by == "rmse" else 1
        sizes = np.mean(
            [np.abs(self.penalised(one)[0] - self.actuals) ** power for one in self.trials_of(method)], axis=0
        )
        sizes /= self.scales[:, None, None] if self.ranked_by == "mase" else 1
        return pd.Series(sizes.ravel()).groupby(np.broadcast_to(groups, sizes.shape).ravel()).mean() ** (1 / power)

    def _lead(self, other: str) -> Lead:
        """Errors that are close in time go together, so the test counts stretches of time and not forecasts."""
        steps = len(self.plan.test_times)
        count = min(max(2 * steps // self.plan.horizon, 1), MAX_STRETCHES, steps)
        ours, others = (self.scores_by(name, self.plan.stretches(count)) for name in (self.best, other))
        # In proportion, so that one hard stretch neither makes a lead nor hides one.
        gains = ((others - ours) / (others + ours).replace(0, 1)).dropna().to_numpy()
        scores = self.seeds[self.seeds.method.isin([self.best, other])].groupby("method")[self.ranked_by]
        mine, theirs = scores.median()[[self.best, other]]
        percent = float(100 * (1 - mine / theirs)) if theirs else 0.0
        seed_variance = (scores.var() / scores.size()).sum() / ((mine + theirs) ** 2 or 1)
        clear = percent >= MIN_LEAD and is_significant(gains, seed_variance)
        return Lead(other, percent, int((gains > 0).sum()), len(gains), clear)


def is_significant(gains: np.ndarray, seed_variance: float = 0) -> bool:
    """Whether the mean gain over some stretches of time is above zero, by Student's two-sided test at 95%."""
    if len(gains) < MIN_STRETCHES:
        return False
    error = np.sqrt(gains.var(ddof=1) / len(gains) + seed_variance)
    return bool(gains.mean() > stdtrit(len(gains) - 1, 0.975) * error)


def _with_forecasts(rows: pd.DataFrame, made: np.ndarray) -> pd.DataFrame:
    forecast, low, high = made.reshape(3, -1)
    return rows.assign(forecast=forecast, lo=low, hi=high).dropna(subset="forecast")
