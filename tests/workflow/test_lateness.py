from datetime import UTC, date, datetime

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
