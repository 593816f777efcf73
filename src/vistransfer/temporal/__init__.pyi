from ._classifier import ContextClassifier as ContextClassifier
from ._decoder import BoutDecoder as BoutDecoder
