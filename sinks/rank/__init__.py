"""The rank job: its copy of the links, computing a generation from it, and publishing that."""
