"""What an event cost, or brought."""

from footfall.events.results import Assessment, Impact

__all__ = ["Assessment", "Impact"]
