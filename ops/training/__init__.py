"""One module per thing that `molva train` can fit, with configure(parser) and run(args)."""
