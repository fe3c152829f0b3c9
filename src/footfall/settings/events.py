"""Settings of events and their cost."""

from footfall.settings.section import Section


class Events(Section):
    pass
