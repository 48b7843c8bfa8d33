"""The pages for experiments, outputs and endpoints."""
