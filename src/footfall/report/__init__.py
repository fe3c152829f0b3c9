"""The report: one page, a workbook, data files, and the same in brief for a terminal and for Prefect."""

from footfall.report.contents import Contents
from footfall.report.exports import files, forecast_table
from footfall.report.refused import Refusal, refusal
from footfall.report.text import markdown, summary

__all__ = ["Contents", "Refusal", "files", "forecast_table", "markdown", "refusal", "summary"]
