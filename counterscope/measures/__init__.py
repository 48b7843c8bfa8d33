"""Statistics on plain rows, for the app and for notebooks. See docs/measures.md and docs/statistics.md."""

from counterscope.measures.alternative_annotator import AnnotatorTest, RaterTest, alternative_annotator_test
from counterscope.measures.coefficients import agreement, agreement_from_counts
from counterscope.measures.confused import Confusion, confusions
from counterscope.measures.corrections import benjamini_hochberg, benjamini_yekutieli, holm
from counterscope.measures.length import LengthAdjusted, length_adjusted
from counterscope.measures.means import Mean, mean_interval, share_interval
from counterscope.measures.multilabel import multilabel_agreement
from counterscope.measures.prediction_powered import PoweredMean, prediction_powered_mean
from counterscope.measures.ratings import LEVELS
from counterscope.measures.result import Agreement
from counterscope.measures.sampling import stratified_sample
from counterscope.measures.signed_ranks import ZEROS, Comparison, signed_rank_test
from counterscope.measures.strengths import Choice, Preferences, preferences

__all__ = [
    "LEVELS",
    "ZEROS",
    "Agreement",
    "AnnotatorTest",
    "Choice",
    "Comparison",
    "Confusion",
    "LengthAdjusted",
    "Mean",
    "PoweredMean",
    "Preferences",
    "RaterTest",
    "agreement",
    "agreement_from_counts",
    "alternative_annotator_test",
    "benjamini_hochberg",
    "benjamini_yekutieli",
    "confusions",
    "holm",
    "length_adjusted",
    "mean_interval",
    "multilabel_agreement",
    "prediction_powered_mean",
    "preferences",
    "share_interval",
    "signed_rank_test",
    "stratified_sample",
]
