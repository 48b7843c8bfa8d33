"""Agreement, intervals and sampling on plain rows, for the app and for notebooks. See docs/measures.md."""

from counterscope.measures.coefficients import agreement, agreement_from_counts
from counterscope.measures.confused import Confusion, confusions
from counterscope.measures.means import Mean, mean_interval, share_interval
from counterscope.measures.multilabel import multilabel_agreement
from counterscope.measures.ratings import LEVELS
from counterscope.measures.result import Agreement
from counterscope.measures.sampling import stratified_sample

__all__ = [
    "LEVELS",
    "Agreement",
    "Confusion",
    "Mean",
    "agreement",
    "agreement_from_counts",
    "confusions",
    "mean_interval",
    "multilabel_agreement",
    "share_interval",
    "stratified_sample",
]
