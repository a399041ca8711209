"""Four-parameter curves of a response against dose."""
