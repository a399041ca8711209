"""Reference limits from routine results, in which healthy and ill people are mixed."""
