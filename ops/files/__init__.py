"""Reading and writing users' files, for every command."""
