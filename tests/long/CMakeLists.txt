# Tests that are too slow for CI, or need more than it installs. tests/run-long runs them.
