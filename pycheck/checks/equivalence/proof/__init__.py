"""From two versions to a verdict: paths, claims, and the ways of deciding a claim."""
