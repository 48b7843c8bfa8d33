"""What the web benchmarks share: a large campaign, a server, clients, and the floor to compare with."""
