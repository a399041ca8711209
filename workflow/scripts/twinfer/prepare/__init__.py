"""From a table as it was read to the table that the analyses need."""
