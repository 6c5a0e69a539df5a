"""Speed as ratios, measured in one run. docs/performance.md has the commands and the figures."""
