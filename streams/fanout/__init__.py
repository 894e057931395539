"""What normalize sends on for a record: one module per kind of record or type of decision."""
