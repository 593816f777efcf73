from ._adapted import AdaptedClassifier as AdaptedClassifier
from ._library import Library as Library
from ._model_file import load_estimator as load_estimator
from ._model_file import save_estimator as save_estimator
from ._named import NamedClassifier as NamedClassifier
from ._shift import measure_shift as measure_shift
from ._similarity import SimilarityModel as SimilarityModel
from ._similarity_evaluation import evaluate_similarity as evaluate_similarity
