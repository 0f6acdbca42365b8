"""TD-Gammon: its network, its search and its self-play."""
