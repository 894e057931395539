"""What makes an event valid, and the schemas that say so."""
