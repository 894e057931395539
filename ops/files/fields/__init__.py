"""From a row's cells to an event's fields."""
