"""A CONSORT or STROBE diagram."""
