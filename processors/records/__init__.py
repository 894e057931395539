"""A record's versions, and the document that is made of the current one."""
