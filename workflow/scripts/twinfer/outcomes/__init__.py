"""Many outcomes in one analysis: each is analysed by its kind, and all are reported as one."""
