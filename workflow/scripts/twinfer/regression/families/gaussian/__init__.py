"""A normal outcome with independent rows."""
