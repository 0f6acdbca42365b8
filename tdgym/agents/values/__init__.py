"""Features, and the weights and traces over them."""
