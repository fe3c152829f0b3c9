import http.client
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from footfall.store import Receipt, digest, new_id


@pytest.fixture
def publish():
    """Publish a small run, each file of which holds the same text."""

    def run(store, text, as_of="2020-01", kind="live"):
        data, base = text.encode(), store.ledger().run
        receipts = []
        if kind == "live":
            receipts = [Receipt(sha256=digest(data), name="in.csv", status="merged", file=store.keep("in.csv", data))]
        files = {"history.parquet": data, "forecast.csv": data, "report.html": data}
        made = store.publish(files, {}, id=new_id(), as_of=as_of, kind=kind, key=text, base=base, receipts=receipts)
        store.mirror()
        return made

    return run


@pytest.fixture
def proxy(monkeypatch):
    """Put a proxy before the S3 server in use. `proxy.fault(request)` may name what goes wrong with each request."""

    class Relay(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            fault = front.fault(self)
            if fault == "time-out":
                self.rfile.read()  # until the client gives up
            elif isinstance(fault, int | tuple):
                status, code = fault if isinstance(fault, tuple) else (fault, "InternalError")
                self.reply(status, [], f"<Error><Code>{code}</Code></Error>".encode())
            else:
                back = http.client.HTTPConnection(front.behind)
                back.request(self.command, self.path, body, dict(self.headers))
                answer = back.getresponse()
                data = answer.read()
                back.close()
                if callable(fault):
                    fault()
                elif fault != "lost reply":
                    kept = [one for one in answer.getheaders() if one[0].lower().startswith(("etag", "x-amz-meta"))]
                    self.reply(answer.status, kept, data)
            self.close_connection = True

        def reply(self, status, headers, data):
            self.send_response(status)
            for header in [*headers, ("Content-Length", len(data)), ("Connection", "close")]:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_PUT = relay  # noqa: N815

        def log_message(self, *_):
            pass

    def insert():
        front.behind = os.environ["AWS_ENDPOINT_URL"].removeprefix("http://")
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{front.server_port}")

    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as front:
        front.fault, front.insert = lambda request: None, insert
        Thread(target=front.serve_forever, args=[0.01], daemon=True).start()
        yield front
        front.shutdown()
