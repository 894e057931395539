"""Sentiment analysis of a review, overall and by aspect."""
