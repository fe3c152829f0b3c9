"""Mail, Teams, Slack, Mattermost, the webhook and the heartbeat, each against a server on this machine."""

import email
import email.policy
import json
import re
from datetime import date
from pathlib import Path

import pytest
from aiosmtpd.controller import Controller
from apprise.plugins.slack import NotifySlack

from footfall.run.notifications import BREAK, Notification, send
from footfall.settings import Settings

SITE = "https://footfall.example.org"
NAME = "@channel <!here> <at>Ann</at> [pay](https://pay.example) www.pay.example <b>R&D.csv"


@pytest.fixture
def http(listening):
    with listening() as server:
        yield server


@pytest.fixture
def mail(free_port):
    class Mailbox(list):
        address = f"mailto://127.0.0.1:{(port := free_port())}?from=footfall@example.org&to=director@example.org"

        async def handle_DATA(self, server, session, envelope):  # noqa: N802
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    server = Controller(box := Mailbox(), hostname="127.0.0.1", port=box.port, server_hostname="localhost")
    server.start()
    yield box
    server.stop()


@pytest.mark.parametrize(
    ("language", "subject"), [("en", "forecast as of 2019-12"), ("zh", "最新预测（数据截至 2019-12）")]
)
def test_mail_brings_the_headline_and_the_report(office, write, mail, language, subject):
    outcome = office.run(write("q.csv"), notify=[mail.address], url=SITE, model="seasonal-naive", language=language)
    (letter,) = mail
    assert (letter["Subject"], letter["To"]) == (f"footfall: {subject}", "director@example.org")
    text = letter.get_body(["html"]).get_content()
    assert "7,2" in text  # the seasonal naive's year is the last one, of 7,227 visits
    assert f'href="{SITE}/store/{outcome.run}/report.html"' in text
    (attached,) = letter.iter_attachments()
    assert attached.get_payload(decode=True) == Path(outcome.report).read_bytes()


def test_a_name_stays_text_in_mail(mail):
    assert send(Notification("warning", "a file was refused", NAME), Settings(notify=[mail.address]))
    text = mail[0].get_body(["html"]).get_content()
    assert "&lt;b&gt;R&amp;D.csv" in text
    assert "<a" not in text


@pytest.mark.filterwarnings("ignore:Unverified HTTPS")
@pytest.mark.parametrize("service", ["teams", "slack", "mattermost", "webhook"])
def test_a_name_calls_nobody_and_links_nowhere_in_a_chat(service, listening, monkeypatch):
    with listening(ssl_context="adhoc" if service == "teams" else None) as server:
        monkeypatch.setattr(NotifySlack, "webhook_url", f"http://{server.address}")
        settings = {
            "teams": {"notify": [f"workflows://{server.address}/workflow/signature?verify=no"]},
            "slack": {"notify": ["slack://T0000000/B0000000/token"]},
            "mattermost": {"notify": [f"mmost://{server.address}/token"]},
            "webhook": {"webhook": f"http://{server.address}/token"},
        }[service]
        message = Notification("warning", "a file was refused", NAME, ("Reasons", f"{SITE}/footfall/"), b"<p>Page")
        assert send(message, Settings(url=SITE, **settings))
    ((_, body),) = server.heard
    said = json.dumps(json.loads(body), ensure_ascii=False)
    assert not re.search(r"@channel|<!here|<at>|<b>|pay\\*]\\*\(|://pay|www\.pay|mention", said)
    assert "@channel" in said.replace(BREAK, "")
    assert f"{SITE}/footfall/" in said


def test_a_broken_address_stops_no_other_and_is_not_quoted(http, mail, free_port, caplog):
    http.status = 500
    broken = [f"mmost://{http.address}/hunter2", f"mmost://127.0.0.1:{free_port()}/hunter2", "pigeon://hunter2"]
    assert send(Notification("warning", "late", "Late."), Settings(notify=[*broken, mail.address]))
    assert len(mail) == 1
    said = [one.getMessage() for one in caplog.records if one.name.startswith("footfall")]
    assert [re.search(r"address (\d) of", line)[1] for line in said] == ["1", "2", "3"]
    assert ("500" in said[0], "Connection error" in said[1], "hunter2" in "".join(said)) == (True, True, False)


def test_the_heartbeat_follows_each_healthy_look_and_no_other(intake, write, http, monkeypatch):
    def beats(today):
        monkeypatch.setattr("footfall.intake.lateness.today", lambda *_: today)
        http.heard.clear()
        intake.run(inbox="inbox", heartbeat=f"http://{http.address}/ping")
        return [path for path, _ in http.heard]

    write("inbox/history.csv", last="2019-11")
    assert beats(date(2020, 1, 1)) == beats(date(2020, 1, 2)) == ["/ping"]
    assert beats(date(2020, 6, 1)) == []
    write("inbox/december.csv", "2019-12", changes={"2019-12": -1})
    assert beats(date(2020, 1, 3)) == beats(date(2020, 1, 4)) == []


def test_status_tries_the_addresses_when_asked(call, mail, monkeypatch):
    assert call("status", "--send")[0] == 2
    monkeypatch.setenv("FOOTFALL_NOTIFY", mail.address)
    assert (call("status")[0], mail) == (4, [])
    call("status", "--send")
    assert "No figures have reached the store" in mail[0].get_body(["plain"]).get_content()
