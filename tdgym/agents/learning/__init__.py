"""The loops that learn, and what they keep track of."""
