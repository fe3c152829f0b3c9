"""What an event cost, or brought."""

from footfall.events.assessment import assess, impact, measure, require_names
from footfall.events.impacts import Assessment, Impact

__all__ = ["Assessment", "Impact", "assess", "impact", "measure", "require_names"]
