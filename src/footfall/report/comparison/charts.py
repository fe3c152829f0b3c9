"""A comparison's charts."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from footfall.comparing.result import Comparison
from footfall.history import metrics
from footfall.report.blocks import Gallery
from footfall.report.charts import Chart, Layer, chart
from footfall.report.comparison.formatting import MAX_TICKS, Formatter
from footfall.report.comparison.ranking import baseline

MAX_LINES = 4  # methods in one chart
MAX_STEPS_SHOWN = 200  # steps of forecasts in one chart
MAX_PERCENT = 200  # per cent: an error on a tiny figure would flatten every other
TEST_BLOCKS = 36  # of the whole test
LOSS_POINTS = 100  # of a curve of training loss


class ComparisonCharts:
    """Draws a comparison. A chart of one series shows the first seed."""

    def __init__(self, result: Comparison, say: Formatter) -> None:
        self.result, self.say = result, say
        leaders = list(dict.fromkeys(filter(None, [*result.ranked[: MAX_LINES - 1], baseline(result)])))
        self.styles = {name: f"rank{place} thin" if place > 1 else "rank1" for place, name in enumerate(leaders, 1)}
        self.names = list(result.pasts)
        failed = [name in result.trials_of(result.best)[0].failures for name in self.names]
        self.largest = np.lexsort([-np.nansum(np.abs(result.actuals), axis=(1, 2)), failed]).tolist()

        # The latest forecasts, end to end. Where they lie far apart, the time between them is left out.
        plan = result.plan
        self.apart = plan.step > 2 * plan.horizon
        stride = max(1, plan.horizon // plan.step)
        count = max(2, MAX_STEPS_SHOWN // (plan.horizon if self.apart else stride * plan.step))
        origins = np.arange(len(plan.origins))[::-stride][:count][::-1]
        places = pd.Series(
            (origins[:, None] * plan.horizon + np.arange(plan.horizon)).ravel(), plan.targets[origins].ravel()
        )
        places = places[~places.index.duplicated(keep="last")]
        self.cells, self.places = places.to_numpy(), np.arange(len(places)) if self.apart else places.index.to_numpy()
        between = places.index if self.apart else np.arange(places.index[0], places.index[-1] + 1)
        self.times = pd.Series(plan.times[between], self.places if self.apart else between)

    def against(self, row: int, methods: Iterable[str], title: str, small: bool = False) -> Chart:
        """Forecasts and what happened."""
        name = self.names[row]
        actual = self.result.pasts[name].values.reindex(self.times).set_axis(self.times.index)
        layers = [Layer("actual", self.say("actual"), actual)]
        for method in reversed(list(methods)):
            style, label = ("rank1", self.say("forecast")) if small else (self.styles[method], method)
            layers.append(Layer(style, label, self._shown(self.result.trials_of(method)[0].backtest[0, row])))
        return self._over_time(title, layers, self.say.unit, small)

    def errors(self, row: int, relative: bool) -> Chart | None:
        actual, layers = self.result.actuals[row], []
        for method, style in reversed(self.styles.items()):
            forecast = self.result.trials_of(method)[0].backtest[0, row]
            errors = (
                metrics.percentage_errors(actual, forecast).clip(-MAX_PERCENT, MAX_PERCENT)
                if relative
                else np.abs(forecast - actual)
            )
            layers.append(Layer(style, method, self._shown(errors)))
        if not layers[-1].values.count():
            return None
        title = self.say("relative" if relative else "absolute", name=self.names[row])
        return self._over_time(
            title,
            layers,
            self.say("relative_unit", cut=self.say.words.percent(MAX_PERCENT)) if relative else self.say.unit,
        )

    def through(self) -> Chart:
        """The whole test, of which the other charts may show only the end."""
        plan = self.result.plan
        count = min(TEST_BLOCKS, len(plan.test_times), plan.targets.size)
        starts = pd.Series(plan.test_times[np.arange(count) * len(plan.test_times) // count])
        return self._grouped_scores("through", plan.stretches(count), self.say.ticks(starts), self._labels(starts))

    def by_horizon(self) -> Chart:
        steps = range(1, self.result.plan.horizon + 1)
        every = next(size for size in (1, 2, 3, 4, 6, 12, 24, 48, 96, 192) if len(steps) <= MAX_TICKS * size)
        ticks = {step: self.say.length(step) for step in steps[every - 1 :: every]}
        return self._grouped_scores(
            "by_horizon", np.array(steps), ticks, {step: self.say.length(step) for step in steps}
        )

    def ahead(self, row: int) -> Chart | None:
        """The best method's forecast past the end, after the latest figures."""
        result, say, past = self.result, self.say, self.result.pasts[self.names[row]]
        recent = past.values.iloc[-max(3 * result.plan.horizon, 2 * past.season) :]
        times = pd.Series(recent.index.append(past.times(result.plan.horizon)))
        made = result.trials_of(result.best)[0].future[:, row]
        forecast, low, high = (pd.Series(side, times.index[len(recent) :]) for side in made)
        if not forecast.count():
            return None
        layers = [
            Layer("fan", say.words("language.level", level=say.figure(result.settings.level)), low, high),
            Layer("actual", say("actual"), recent.reset_index(drop=True)),
            Layer("rank1", result.best, forecast),
        ]
        return chart(
            say.words,
            self.names[row],
            layers,
            say.period(*times.iloc[[0, -1]]),
            unit=say.unit,
            ticks=say.ticks(times),
            labels=self._labels(times),
        )

    def losses(self, row: int) -> Gallery | None:
        charts = []
        for method in self.result.ranked:
            curves = [own for one in self.result.trials_of(method) if (own := one.losses.get(self.names[row]))]
            if curves and (longest := max(map(len, curves))) > 1:
                size = -(-longest // LOSS_POINTS)
                means = (pd.Series(curve).groupby(lambda at, size=size: at // size).mean() for curve in curves)
                layers = [Layer("rank1", "", curve.where(np.isfinite(curve))) for curve in means]
                ticks = {0: "1", (longest - 1) // size: self.say.words.number(longest)}
                labels = {at: self.say.words.number(at * size + 1) for at in range(max(ticks) + 1)}
                charts.append(chart(self.say.words, method, layers, small=True, ticks=ticks, labels=labels))
        return Gallery(self.say("loss"), self.say("loss_note", name=self.names[row]), charts) if charts else None

    def seeds(self) -> Chart:
        metric = self.result.ranked_by
        scores = self.result.seeds.pivot(index="seed", columns="method", values=metric).ffill()
        layers = [Layer(style, method, scores[method]) for method, style in self.styles.items()]
        labels = {seed: str(seed) for seed in scores.index}
        ticks = dict(list(labels.items())[:: len(scores) // MAX_TICKS + 1])
        return chart(self.say.words, self.say("by_seed"), layers[::-1], unit=metric.upper(), ticks=ticks, labels=labels)

    def _grouped_scores(self, key: str, groups: np.ndarray, ticks: dict[int, str], labels: dict[int, str]) -> Chart:
        layers = [Layer(style, method, self.result.scores_by(method, groups)) for method, style in self.styles.items()]
        unit = self.result.ranked_by.upper()
        return chart(self.say.words, self.say(key), layers[::-1], unit=unit, ticks=ticks, labels=labels)

    def _labels(self, times: pd.Series) -> dict[int, str]:
        return {place: self.say.time(time) for place, time in times.items()}

    def _shown(self, figures: np.ndarray) -> pd.Series:
        return pd.Series(figures.ravel()[self.cells], self.places)

    def _over_time(self, title: str, layers: list[Layer], unit: str, small: bool = False) -> Chart:
        say = self.say
        period = say.period(self.times.iloc[0], self.times.iloc[-1])
        note = say("apart" if self.apart else "joined", period=period, ahead=say.length(self.result.plan.horizon))
        ticks = say.ticks(self.times, 2 if small else MAX_TICKS)
        return chart(say.words, title, layers, note, small, unit, ticks, self._labels(self.times))
