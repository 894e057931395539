"""The processors run over files, with no broker."""
