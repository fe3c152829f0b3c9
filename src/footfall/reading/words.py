"""The few words that say what a row or column is, in the languages that statistics are most often published in."""

import re

TOTAL = re.compile(r"\b(?:sub)?total|\ball\b|\bsum\b|gesamt|合计|合計|总计|総数|計$", re.IGNORECASE)
