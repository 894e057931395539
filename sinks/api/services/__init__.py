"""What routes do that takes more than one read or write."""
