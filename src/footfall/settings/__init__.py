"""Settings come from flags, then FOOTFALL_* variables, then footfall.toml."""
