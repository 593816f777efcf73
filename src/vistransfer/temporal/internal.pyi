from ._measures import Lane as Lane
from ._measures import align as align
from ._measures import bout_scores as bout_scores
from ._measures import class_scores as class_scores
from ._measures import confusion_seconds as confusion_seconds
from ._measures import kappa as kappa
from ._statistics import bout_totals as bout_totals
from ._statistics import transition_counts as transition_counts
