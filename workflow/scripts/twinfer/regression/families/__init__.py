"""The distributions of an outcome that the engine can fit."""
