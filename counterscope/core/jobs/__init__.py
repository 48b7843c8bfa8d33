"""Long work, cut into chunks that any worker can claim. The database rows are the truth."""
