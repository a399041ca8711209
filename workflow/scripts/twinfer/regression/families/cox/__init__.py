"""Cox's model of the time to an event."""
