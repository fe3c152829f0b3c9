"""When figures that have not come are late."""

from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from footfall.settings.operation import Operation


def today(now: datetime, settings: Operation) -> date:
    """The office's date. At 00:30 on 1 February in Shanghai, it is still January in UTC."""
    return now.astimezone(ZoneInfo(settings.timezone)).date()


def due(as_of: str, settings: Operation) -> date:
    """The last day on which the delivery that follows this month is in time."""
    return _first_day(as_of, settings.months_per_delivery + 1) + timedelta(settings.lag_days - 1)


def overdue(as_of: str, now: datetime, settings: Operation) -> str | None:
    """The first month whose figures are late, if any are."""
    return f"{_first_day(as_of, 1):%Y-%m}" if today(now, settings) > due(as_of, settings) else None


def _first_day(month: str, later: int) -> date:
    year, index = divmod(int(month[:4]) * 12 + int(month[5:]) - 1 + later, 12)
    return date(year, index + 1, 1)
