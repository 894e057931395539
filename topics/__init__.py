"""What travels: events, topics, the stage graph, and the clients that publish to it and wait on it."""
