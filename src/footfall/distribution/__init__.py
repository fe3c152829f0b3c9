"""A forecast as a distribution, and the steps from one distribution to another."""
