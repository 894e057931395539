"""What several benchmarks share: generated input, a running system, and measuring."""
