"""Reading a company's record into the pieces that are compared."""
