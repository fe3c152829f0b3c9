"""Compiling ahead of need. `python -m footfall.run.warm_up` does it, and an install can run that too."""

import atexit
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib.resources import files


@cache
def compile_in_background() -> None:
    """After an install, compile in another process while this one loads its libraries and checks the figures."""
    from footfall.distribution.compiling import is_awaited
    from footfall.lightning_module.filters import running_mean

    if is_awaited(running_mean):
        command, nowhere = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
        with suppress(OSError):  # this process then compiles what it needs
            process = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere)
            atexit.register(process.wait)
            atexit.register(process.terminate)


def compile_all() -> None:
    """Call each compiled function in the order in which a run does, without waiting for PyTorch to load."""
    import numpy as np

    from footfall.lightning_module import filters
    from footfall.lightning_module.calendar import calendar

    values, question = np.ones((1, 2), np.float32), np.ones(1, int)
    filters.run(values, 0, calendar(0, 14), question, question)
    filters.running_mean(values[..., None], values, 0.1)

    from footfall.distribution.quantiles import SCORES, at
    from footfall.forecasting import outlook

    at(SCORES[None], np.zeros(1))
    made = outlook(str(files("footfall.demo") / "q_city.csv"), model="seasonal-naive")
    made.totals()
    made.adjusted()


if __name__ == "__main__":
    compile_all()
