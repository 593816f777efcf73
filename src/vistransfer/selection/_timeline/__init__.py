"""The guard that labels recordings over time."""

# The baselines.
SINGLE_WINDOWS, COMMONEST = "single windows", "the commonest class"
