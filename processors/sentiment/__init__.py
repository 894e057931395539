"""What a review thinks of its object, and of each side of it."""
