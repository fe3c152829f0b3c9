"""From a delivered file to the history: the inbox, matching names, merging and lateness."""
