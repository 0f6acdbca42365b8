"""The algorithms, each written on the interfaces that users have."""
