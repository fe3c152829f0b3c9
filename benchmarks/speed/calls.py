"""The Python interface, in a process of its own. It names each call, and makes it when told to."""

import sys

from figures import EVENT, figures

import footfall
from footfall import events, report
from footfall.settings import Settings


def calls(file, compared):
    yield "read"
    history = footfall.read(file)
    yield "check"
    assert footfall.check(history).passed
    yield "forecast"
    outlook = footfall.outlook(history)
    outlook.table()
    yield "impact"
    assessment = events.Assessment((impact := footfall.impact(history, EVENT),))
    yield "impact's other tables"
    _ = impact.recovery, impact.sensitivity, impact.placebo
    yield "report"
    report.files(report.Contents(Settings(), history, outlook, assessment))
    if compared:
        yield "compare"
        footfall.compare(history).page()


if __name__ == "__main__":
    figures(1, seed=0).to_csv("warm-up.csv", index=False)
    list(calls("warm-up.csv", compared=True))
    for name in calls(sys.argv[1], sys.argv[2] == "True"):
        print(name, flush=True)
        input()
    print(flush=True)
    input()
