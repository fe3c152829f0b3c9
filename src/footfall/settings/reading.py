"""Settings of how a file is read."""

from footfall.settings.section import Section


class Reading(Section):
    pass
