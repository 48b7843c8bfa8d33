"""Statistics on plain rows, for the app and for notebooks. See docs/measures.md and docs/comparisons.md."""

from counterscope.measures.coefficients import agreement, agreement_from_counts
from counterscope.measures.confused import Confusion, confusions
from counterscope.measures.corrections import benjamini_hochberg, holm
from counterscope.measures.means import Mean, mean_interval, share_interval
from counterscope.measures.multilabel import multilabel_agreement
from counterscope.measures.ratings import LEVELS
from counterscope.measures.result import Agreement
from counterscope.measures.sampling import stratified_sample
from counterscope.measures.signed_ranks import ZEROS, Comparison, signed_rank_test

__all__ = [
    "LEVELS",
    "ZEROS",
    "Agreement",
    "Comparison",
    "Confusion",
    "Mean",
    "agreement",
    "agreement_from_counts",
    "benjamini_hochberg",
    "confusions",
    "holm",
    "mean_interval",
    "multilabel_agreement",
    "share_interval",
    "signed_rank_test",
    "stratified_sample",
]
