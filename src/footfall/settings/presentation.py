"""Settings of the report's language and units."""

from footfall.settings.section import Section


class Presentation(Section):
    pass
