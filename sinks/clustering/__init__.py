"""The clustering job: its copy of the records and clusters, and carrying out one run."""
