"""Games for a person to play in a window."""
