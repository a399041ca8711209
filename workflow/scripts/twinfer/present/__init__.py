"""From saved estimates to the tables, plots and sentences that every kind shares."""
