"""Forecasts scored against what then happened."""

from footfall.track.record import TrackRecord, track_record

__all__ = ["TrackRecord", "track_record"]
