"""From outputs to findings: metrics, judges, human studies, comparisons and the report."""
