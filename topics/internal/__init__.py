"""The records of the topics that only Molva reads."""
