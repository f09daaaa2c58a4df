"""Jobs made of many runs: blame, bisect, gate, sweep, reduce and mutate."""
