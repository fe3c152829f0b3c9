"""While TEST_LOOPBACK names a file, stop any use of an address but 127.0.0.1 before it happens, and note it there.

Dask can look for its own address by opening a socket to a public one, and listens everywhere unless told not to.
"""

import os
import sys


def guard(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto") and (log := os.environ.get("TEST_LOOPBACK")):
        address = arguments[1]
        if isinstance(address, tuple) and address[0] not in ("127.0.0.1", "::1"):
            os.write(file := os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT), f"{event} {address}\n".encode())
            os.close(file)
            raise PermissionError(f"{address} is not loopback")


sys.addaudithook(guard)
