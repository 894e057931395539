"""How it is run: the command line, settings, the local broker and benchmarks."""
