"""Stands in for the `footfall` script: hands its command line to tests/forker.py, whose pipes it has inherited."""

import json
import os
import sys
from pathlib import Path

orders, replies, webhook, *arguments = sys.argv[1:]
variables = dict(os.environ)
if "FOOTFALL_WEBHOOK" in variables:  # nothing is sent to an address in an example
    variables["FOOTFALL_WEBHOOK"] = webhook
with os.fdopen(int(orders), "w") as pipe:
    print(json.dumps([{"arguments": arguments, "folder": str(Path.cwd()), "variables": variables}]), file=pipe)
with os.fdopen(int(replies)) as pipe:
    (reply,) = json.loads(pipe.readline())
print(reply.get("said", reply), end="")
sys.exit(reply["status"])
