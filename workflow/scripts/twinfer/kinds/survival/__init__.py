"""The time to an event: Kaplan–Meier curves, Cox regression and competing risks."""
