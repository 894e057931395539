"""Which records are one object, and which object a review describes."""
