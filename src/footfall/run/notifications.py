"""Telling people and monitors: the webhook, Apprise's addresses and the heartbeat. None of them can stop a run."""

import html
import logging
import re
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Literal, Self
from urllib.parse import unquote

from footfall.languages import template
from footfall.run.health import link, overview
from footfall.settings import Settings
from footfall.settings.operation import Operation
from footfall.store import Run

log = logging.getLogger(__name__)

LONGEST_TEXT = 3000
LARGEST_ATTACHMENT = 7_000_000  # bytes; encoded, it stays under the 10 MB at which many mail servers stop
SECONDS = 10
WORD = re.compile(r"\w{4,}")
BREAK = "\u200b"
# Where a chat program would see a mention, a tag or a link begin. A zero-width space there leaves it as text.
LIVE = re.compile(r"(?<=[@<])|(?<=\])(?=[(\[:])|(?<=:)(?=//)|(?<=www)(?=\.)", re.IGNORECASE)


@dataclass(frozen=True)
class Notification:
    kind: Literal["success", "warning", "failure"]
    subject: str  # footfall's own words, with no name from a user's file
    text: str
    link: tuple[str, str] | None = None  # its label and its address
    page: bytes | None = None  # the report, for services that take attachments

    @classmethod
    def published(cls, run: Run, summary: str, page: bytes | None, settings: Settings) -> Self:
        """The month's headline, which is the report's summary up to its first table."""

        def say(key: str) -> str:
            return template(settings.language, f"notification.{key}").format(as_of=run.as_of)

        paragraphs = summary.strip().split("\n\n")
        headline = takewhile(lambda paragraph: "\n  " not in paragraph, paragraphs)
        text = "\n".join([say("published"), *headline])
        address = link(settings, f"{run.path}/report.html")
        return cls("success", say("forecast"), text, (say("report"), address), page)

    @classmethod
    def refused(cls, reasons: str, page: str, settings: Settings) -> Self:
        """It leads to the page where the file can be accepted, if one is served."""
        subject, label = (template(settings.language, f"notification.{key}") for key in ("refused", "reasons"))
        return cls("warning", subject, reasons.strip(), (label, overview(settings) or page))


def send(message: Notification, settings: Operation) -> bool:
    """Tell every address, and return whether any took the message."""
    return send_to_services(message, settings) | send_to_webhook(message, settings)


def send_to_services(message: Notification, settings: Operation) -> bool:
    taken = [_apprise(message, one.get_secret_value(), place, settings) for place, one in enumerate(settings.notify, 1)]
    return any(taken)


def send_to_webhook(message: Notification, settings: Operation) -> bool:
    if not settings.webhook:
        return False
    text = _inert(message.text) + (f"\n{': '.join(message.link)}" if message.link else "")
    body = {"text": f"{settings.name}: {html.escape(text, quote=False)}"}
    return _request("webhook", "POST", settings.webhook.get_secret_value(), json=body)


def beat(settings: Operation) -> None:
    """Tell the monitor that all is well. It raises the alarm when it hears nothing."""
    if settings.heartbeat:
        _request("heartbeat", "GET", settings.heartbeat.get_secret_value())


def _inert(text: str) -> str:
    return LIVE.sub(BREAK, text[:LONGEST_TEXT])


def not_taken(setting: str, error: Exception) -> str:
    """Why the address in a setting took no message. httpx's own words quote the address, which is a secret."""
    cause = response.status_code if (response := getattr(error, "response", None)) else type(error).__name__
    return f"The {setting} did not take the message ({cause}). Check the `{setting}` setting."


def _request(setting: str, method: str, address: str, **content: Any) -> bool:
    import httpx

    for _ in range(2):
        try:
            httpx.request(method, address, timeout=SECONDS, **content).raise_for_status()
            return True
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            complaint = not_taken(setting, error)
    log.warning("%s", complaint)
    return False


def _apprise(message: Notification, address: str, place: int, settings: Operation) -> bool:
    from apprise import Apprise, AppriseAsset, LogCapture, NotifyFormat
    from apprise.attachment.memory import AttachMemory
    from apprise.plugins.email import NotifyEmail

    logging.getLogger("apprise").propagate = False  # its warnings can quote the address
    # With no image, a chat program fetches nothing from Apprise's site.
    asset = AppriseAsset(app_id=settings.name, app_desc=settings.name, image_url_mask="", image_url_logo="")
    if (service := Apprise.instantiate(address, asset)) is None:
        log.warning("Apprise does not understand address %d of the `notify` setting. Check how it is written.", place)
        return False
    text = message.text[:LONGEST_TEXT] if isinstance(service, NotifyEmail) else _inert(message.text)
    lines = [html.escape(line) for line in text.splitlines() if line.strip()]
    if message.link:
        label, target = map(html.escape, message.link)
        lines.append(f'{label}: <a href="{target}">{target}</a>' if settings.url else f"{label}: {target}")
    attachments = []
    if message.page and service.attachment_support and len(message.page) <= LARGEST_ATTACHMENT:
        attachments.append(AttachMemory(message.page, name="report.html", mimetype="text/html"))
    body, subject = "".join(f"<p>{line}</p>" for line in lines), f"{settings.name}: {message.subject}"
    with LogCapture(level=logging.WARNING, fmt="%(message)s") as complaints:  # type: ignore[no-untyped-call]
        taken = Apprise(service).notify(body, subject, message.kind, NotifyFormat.HTML, attach=attachments or None)
        cause = _without_secrets(complaints.getvalue().partition("\n")[0], address)
    if not taken:
        log.warning("%s did not take the message. %s Check address %d of `notify`.", service.service_name, cause, place)
    return bool(taken)


def _without_secrets(text: str, address: str) -> str:
    """With every longer word of the address blanked, since any of them may be its password or token."""
    words = set(WORD.findall(f"{address} {unquote(address)}"))
    return WORD.sub(lambda word: "…" if word[0] in words else word[0], text)
