"""The parts of the records stage: what the owner of a record requests, and what it does with the replies."""
