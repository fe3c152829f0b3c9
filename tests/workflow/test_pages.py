"""Who may read which of the store's files. test_serve.py opens them in a browser."""

import pytest
from starlette.testclient import TestClient

from footfall.flows.pages import Pages
from footfall.store import Store, connect

PASSWORD = ("admin", "密码 with:colon")
REPORT = "runs/2019-12/1/audiences/Tate Modern/report.html"


def client(store):
    return TestClient(Pages({"flags": {"store": store}}, ":".join(PASSWORD)).app())


def test_a_page_needs_the_password_or_the_cookie_that_it_earns(address):
    connect(address).put(REPORT, b"<p>Figures")
    pages = client(address)
    for path in (f"/store/{REPORT}", "/footfall/", "/footfall/health"):
        assert pages.get(path).status_code == pages.get(path, auth=("admin", "guess")).status_code == 401
    pages.post("/footfall/session", auth=PASSWORD)
    page = pages.get(f"/store/{REPORT}")
    assert (page.text, page.headers["content-type"]) == ("<p>Figures", "text/html; charset=utf-8")
    pages.delete("/footfall/session")
    assert pages.get(f"/store/{REPORT}").status_code == 401


@pytest.mark.parametrize(
    "path", ["latest.json", "deliveries/1.csv", "latest/%2e%2e/latest.json", "runs/%2e%2e/%2e%2e/outside.txt", "runs"]
)
def test_nothing_but_pages_and_their_files_is_served(tmp_path, path):
    for key in ("latest.json", "deliveries/1.csv", "latest/report.html", REPORT):
        connect("store").put(key, b"private")
    (tmp_path / "outside.txt").write_text("private")
    assert client("store").get(f"/store/{path}", auth=PASSWORD).status_code == 404


def test_a_name_stays_text_and_the_cookie_alone_cannot_dismiss(intake, write):
    intake.run(write("<img src=x>.csv", changes={"2019-12": -1}))
    (refused,) = Store("store").ledger().waiting
    pages = client("store")
    pages.post("/footfall/session", auth=PASSWORD)
    text = pages.get("/footfall/").text
    assert ("&lt;img src=x&gt;.csv" in text, "<img" in text, "Accept and publish" in text) == (True, False, False)
    assert pages.post(f"/footfall/dismiss/{refused.sha256}").status_code == 401
    assert pages.post(f"/footfall/dismiss/{refused.sha256}", auth=PASSWORD).status_code == 204
    assert Store("store").ledger().waiting == ()


def test_a_wrong_setting_shows_as_failing():
    pages = TestClient(Pages({"flags": {"lag_days": "soon"}}, ":".join(PASSWORD)).app())
    assert pages.get("/footfall/health", auth=PASSWORD).json()["state"] == "failing"
    assert "lag_days" in pages.get("/footfall/", auth=PASSWORD).text
