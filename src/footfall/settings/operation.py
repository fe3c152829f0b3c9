"""Settings of where figures arrive and are kept, and of the schedule."""

import re
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import Field, SecretStr, field_validator

from footfall.settings.group import SettingsGroup


class Operation(SettingsGroup):
    store: str = Field(
        "footfall-store", min_length=1, description="Where runs are kept: a folder or s3://bucket/prefix."
    )
    single_writer: bool = Field(
        False, description="Promise that runs never overlap. Needed only where S3 has no conditional writes."
    )
    inbox: str | None = Field(
        None, description="Where new files arrive: a folder or s3://bucket/prefix.", examples=["inbox"]
    )
    settle_seconds: float = Field(
        30, ge=0, le=3600, description="How long a file must lie unchanged in an inbox folder before it is taken."
    )
    schedule: str = Field(
        "0 6 * * *", description="When to look in the inbox, as a cron line. Only new figures start a monthly run."
    )
    timezone: str = Field("UTC", description="The schedule's and the calendar's time zone, such as Asia/Shanghai.")
    months_per_delivery: int = Field(1, ge=1, le=12, description="3 if your figures come quarterly.")
    lag_days: int = Field(
        60, ge=0, le=3650, description="Days after the end of a month (or quarter) at which its figures are late."
    )
    webhook: SecretStr | None = Field(
        None,
        description="An address that is told of publications, refusals, late data and crashes. Keep it secret.",
        examples=["https://chat.example.org/hooks/..."],
    )
    notify: tuple[SecretStr, ...] = Field(
        (),
        description="Apprise addresses (mail, Teams, Slack) that are told the same, with the report. Keep them secret.",
        examples=[["mailtos://user:password@smtp.example.org?to=director@example.org"]],
    )
    heartbeat: SecretStr | None = Field(
        None,
        description="An address that is fetched after each healthy look, so that a monitor notices silence.",
        examples=["https://monitor.example.org/ping/..."],
    )
    timeout_hours: float = Field(
        12, gt=0, le=8760, description="A run that lasts longer is ended, so that a hung one cannot block the schedule."
    )
    cluster: str | None = Field(
        None,
        description="A Dask scheduler, whose workers then take a backfill's months and a run's series.",
        examples=["tcp://127.0.0.1:8786"],
    )
    name: str = Field(
        "footfall",
        pattern=r"^[A-Za-z0-9][A-Za-z0-9-]{0,39}$",
        description="Tells this job from others on one Prefect server: letters, digits and hyphens.",
    )
    host: str = Field("127.0.0.1", description="The address that `footfall serve` listens on.")
    port: int = Field(4200, ge=1, le=65535, description="The port that `footfall serve` listens on.")
    url: str | None = Field(
        None,
        pattern=r"^https?://[\w.:\[\]-]+/?$",
        description="The address at which people reach `footfall serve`, for links, if that is not host:port.",
        examples=["https://footfall.example.org"],
    )
    password: SecretStr | None = Field(
        None,
        description="The server's sign-in, as user:password. On a loopback address, one is made if none is set.",
        examples=["admin:a long phrase"],
    )
    prefect_home: str = Field(
        ".footfall",
        min_length=1,
        description="Where `footfall serve` keeps Prefect's database and its own password. Safe to delete.",
    )

    @property
    def timeout_seconds(self) -> float:
        return 3600 * self.timeout_hours

    @field_validator("cluster")
    @classmethod
    def _is_scheduler(cls, address: str | None) -> str | None:
        """An empty one is none, so that a flag can overrule the file."""
        found = re.fullmatch(r"((tcp|tls)://)?([\w.-]+|\[[0-9a-fA-F:]+\]):(?P<port>\d{1,5})", address or "")
        if address and not (found and 0 < int(found["port"]) < 2**16):
            raise ValueError("write the scheduler's address as tcp://host:port or tls://host:port")
        return address or None

    @field_validator("timezone")
    @classmethod
    def _is_zone(cls, name: str) -> str:
        try:
            return ZoneInfo(name).key
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a time zone; write one such as Europe/London") from None

    @field_validator("url")
    @classmethod
    def _without_slash(cls, address: str | None) -> str | None:
        return address and address.rstrip("/")

    @field_validator("notify")
    @classmethod
    def _have_schemes(cls, addresses: tuple[SecretStr, ...]) -> tuple[SecretStr, ...]:
        if not all(re.match(r"\w+://\S", address.get_secret_value()) for address in addresses):
            raise ValueError("write each as an Apprise address, such as mailtos://user:password@smtp.example.org")
        if any(re.search(r"[\s,;]\w+://", address.get_secret_value()) for address in addresses):
            raise ValueError('write several addresses as a list: ["mailtos://...", "slack://..."]')
        return addresses

    @field_validator("password")
    @classmethod
    def _is_ascii(cls, password: SecretStr | None) -> SecretStr | None:
        if password and not password.get_secret_value().isascii():
            raise ValueError("Prefect's server takes only ASCII: use English letters, digits, spaces and punctuation")
        return password

    @field_validator("webhook", "heartbeat")
    @classmethod
    def _is_web_address(cls, address: SecretStr | None) -> SecretStr | None:
        if address and not re.fullmatch(r"https?://[^\s{}]+", address.get_secret_value()):
            raise ValueError("write an address that starts with https:// or http://")
        return address
