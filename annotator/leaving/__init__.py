"""When a rater's work or name must go: leaving answers out, withdrawing, and erasure."""
