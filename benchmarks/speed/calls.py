"""The Python interface, in a process of its own. It names each call, makes it when told to, and says how it ended."""

import pickle
import sys
import traceback
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import footfall


class Notebook:
    """One input, and what later calls need of earlier ones."""

    def __init__(self, given):
        self.given, self.name = given, given.largest[0]

    @cached_property
    def history(self):
        return footfall.read(self.given.file, **self.given.reading)

    @cached_property
    def outlook(self):
        return footfall.outlook(self.history, **self.given.plan())

    @cached_property
    def impact(self):
        return footfall.impact(self.history, self.given.event)

    def chance(self):
        return self.outlook.chance(self.name, self.given.month(1), self.given.month(12), at_least=1e6)

    def report(self):
        from footfall import events, report
        from footfall.settings import Settings

        settings, assessment = Settings.of(**self.given.plan()), events.Assessment((self.impact,))
        return report.files(report.Contents(settings, self.history, self.outlook, assessment))


# By name: what is worked out before the clock starts, and the call.
CALLS = {
    "read": ((), lambda book: book.history),
    "check": (["history"], lambda book: footfall.check(book.history)),
    "forecast": (["history"], lambda book: book.outlook.table()),
    "totals": (["outlook"], lambda book: book.outlook.totals()),
    "scenarios": (["outlook"], lambda book: book.outlook.scenarios()),
    "targets": (["outlook"], lambda book: (book.outlook.targets(), book.chance())),
    "overrides": (["outlook"], lambda book: book.outlook.untouched.overridden().table()),
    "adjusted": (["outlook"], lambda book: (book.outlook.adjusted(), book.outlook.trends())),
    "impact": (["history"], lambda book: book.impact.summary),
    "robustness": (["impact"], lambda book: (book.impact.recovery, book.impact.sensitivity, book.impact.placebo)),
    "plots": (["outlook", "impact"], lambda book: [one.plot().save("plot.svg") for one in (book.outlook, book.impact)]),
    "report": (["outlook", "impact"], Notebook.report),
    "compare": (["history"], lambda book: footfall.compare(book.history).page()),
}

if __name__ == "__main__":
    warm_up, book = map(Notebook, pickle.loads(Path(sys.argv[1]).read_bytes()))
    for name in sys.argv[2:]:
        needs, call = CALLS[name]
        with suppress(Exception):  # a fault that matters shows again below
            call(warm_up)  # for its imports
            _ = [getattr(book, need) for need in needs]
        print(name, flush=True)
        input()
        try:
            call(book)
            print("done", flush=True)
        except Exception:
            print(traceback.format_exc().splitlines()[-1], flush=True)
        input()
