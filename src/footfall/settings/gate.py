"""Settings of what a delivery must satisfy, and how it joins the history."""

from footfall.settings.section import Section


class Gate(Section):
    pass
