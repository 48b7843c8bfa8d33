"""Items with a known answer: training rounds, their gates, and hidden checks."""
