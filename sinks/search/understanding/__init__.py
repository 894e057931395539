"""From what was typed to a query plan, and from the plan to highlights. Nothing here knows how the index is stored."""
