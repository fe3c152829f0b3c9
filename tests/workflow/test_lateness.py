import asyncio
from datetime import UTC, date, datetime

import pytest

from footfall.errors import SettingsError
from footfall.intake.lateness import due, overdue, today
from footfall.settings import Settings


def test_figures_are_waited_for_until_the_lag_has_passed():
    settings = Settings(lag_days=45)
    assert due("2020-11", settings) == date(2021, 2, 14)
    assert overdue("2020-11", datetime(2021, 2, 14, 23, 59, tzinfo=UTC), settings) is None
    assert overdue("2020-11", datetime(2021, 2, 15, tzinfo=UTC), settings) == "2020-12"


def test_quarterly_figures_are_due_from_the_end_of_the_quarter():
    assert due("2020-12", Settings(months_per_delivery=3, lag_days=10)) == date(2021, 4, 10)


def test_half_past_midnight_on_the_first_in_shanghai_is_the_new_month():
    now, shanghai = datetime(2021, 1, 31, 16, 30, tzinfo=UTC), Settings(timezone="Asia/Shanghai", lag_days=0)
    assert today(now, shanghai) == date(2021, 2, 1)
    assert overdue("2020-12", now, shanghai) == "2021-01"
    assert overdue("2020-12", now, Settings(lag_days=0)) is None


@pytest.mark.parametrize(
    ("zone", "cron", "start", "days"),
    [
        ("Asia/Shanghai", "30 0 1 * *", "2021-01-15", ["2021-02-01", "2021-03-01", "2021-04-01"]),
        ("Europe/London", "30 1 * * *", "2021-03-26T12:00", ["2021-03-27", "2021-03-28", "2021-03-29"]),  # no 01:30
        ("Europe/London", "30 1 * * *", "2021-10-29T12:00", ["2021-10-30", "2021-10-31", "2021-11-01"]),  # two of them
    ],
)
def test_the_schedule_fires_once_on_each_of_its_local_days(shared_server, zone, cron, start, days):
    from prefect.server.schemas.schedules import CronSchedule

    from footfall.flows.schedule import cron_schedule

    settings = Settings(schedule=cron, timezone=zone)
    on_server = CronSchedule(**cron_schedule(settings).model_dump())
    ticks = asyncio.run(on_server.get_dates(n=3, start=datetime.fromisoformat(start).replace(tzinfo=UTC)))
    assert [str(today(tick, settings)) for tick in ticks] == days


def test_a_schedule_that_is_no_cron_line_is_a_wrong_setting(shared_server):
    from footfall.flows.schedule import cron_schedule

    with pytest.raises(SettingsError, match="not a cron line"):
        cron_schedule(Settings(schedule="monthly please"))
