"""Which cluster a review's mention describes."""
