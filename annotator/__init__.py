"""The labelling engine: items, schemas, guidelines, rounds, votes, agreement and gold."""
