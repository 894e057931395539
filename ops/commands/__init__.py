"""One module per command, with configure() and run(). Heavy imports belong inside run()."""
