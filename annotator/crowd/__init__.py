"""Public links, by which people without an account take part in one round."""
