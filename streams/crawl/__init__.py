"""The side of the crawler that touches the network and the disk."""
