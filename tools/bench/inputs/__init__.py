"""Programs that the benchmarks compile."""
