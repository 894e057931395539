"""One module per stage of the graph, named after it, with its class in STAGE."""
