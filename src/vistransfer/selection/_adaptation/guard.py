"""The guard for classifiers: transfer where it helps, and a measure of how much."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted, validate_data

from vistransfer._typing import Array
from vistransfer.classifier import SVM
from vistransfer.classifier.internal import ScoreClassifier, SourceModelMixin
from vistransfer.exceptions import InputError
from vistransfer.selection._adaptation import building
from vistransfer.selection._adaptation.assembling import RawEvidence
from vistransfer.selection._adaptation.blend import class_probabilities, class_scores
from vistransfer.selection._adaptation.candidates import Choice, self_trained
from vistransfer.selection._adaptation.evidence import Evidence, Learner
from vistransfer.selection._adaptation.held_out import HeldOut, choose_with_labels
from vistransfer.selection._adaptation.label_free import (
    LabelFree,
    choose_without_labels,
    pseudo_labelled,
)
from vistransfer.selection._adaptation.preparation import FeaturePreparation, check_optional_sources
from vistransfer.selection._adaptation.screening import rival_sources, useless_sources
from vistransfer.selection._adaptation.smoothing import some_rows
from vistransfer.selection._gain import Gain
from vistransfer.selection._report import ReportMixin
from vistransfer.selection._table import Method, get_method

HELD_OUT, LABEL_FREE = "target labels", "label-free"
_NEGLIGIBLE_GAIN = 0.01
_STUDENT_ROWS = 1500


class ClassifierGuard(ReportMixin, SourceModelMixin, ScoreClassifier):
    """A classifier for the target, chosen by validation or named, with its gain over no transfer.

    The features go through a `FeaturePreparation`. "auto" then drops useless sources; blends the
    target's own classifier, each source's, a pooled one and a Gaussian SVM, with weights that move
    from a fixed prior as far as held-out target labels warrant; and lets unlabelled target rows
    correct the blend by `SelfTraining`. It returns to the baseline if the gain is clearly nil.
    Where no label can be held out it keeps the prior, and relies on measures that need none.

    Parameters
    ----------
    method : str, default="auto"
        Or any name that ``adapt --method`` takes, outside the family "crossview".
    options : dict, default=None
        A named method's. One that trains a plain classifier also takes "classifier" ("logistic",
        "svm" or "nearest-neighbor") and that classifier's options.
    sources : dict of str to fitted classifier, default=None
        Sources that come without their data. They take the same features as X.
    class_map : mapping of class to list of classes, default=None
        The classes that a class of `sources` teaches, where that is not just itself.
    keep_source_classes : bool, default=False
        By default, a target with labels of two or more classes is taken to have no others.
    preparation : FeaturePreparation, default=None
    validate : bool, default=True
        False fits a named method once and measures no gain.
    target : str, default="target"
    random_state : int, default=0

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    preparation_ : FeaturePreparation
    estimator_ : classifier
        Of prepared rows; as is `linear_`, an SVM that imitates it for use as a source, or None.
    slope_ : float or None
        Turns the scores of `estimator_` into log-odds, as held-out labels found. With None, its
        own probabilities are used.
    method_ : str
    parts_, source_weights_ : dict of str to float
        The shares of a blend's parts, and of what was drawn from the sources.
    dropped_ : dict of str to str
        The sources left out, each with the reason.
    validation_ : {"target labels", "label-free", None}
    scores_ : dict of str to dict of str to float
        Each candidate's measures.
    baseline_ : str or None
        The better of "source-only" and "target-only". `baselines_` holds them and "pooled", as far
        as the labels allow, fitted without the dropped sources.
    gain_ : (float, float, float) or None
        The estimated gain in accuracy over `baseline_`, and its 95% interval.
    notes_ : list of str
    """

    def __init__(
        self,
        *,
        method: str = "auto",
        options: Mapping[str, Any] | None = None,
        sources: Mapping[str, Any] | None = None,
        class_map: Mapping[Any, Sequence[Any]] | None = None,
        keep_source_classes: bool = False,
        preparation: FeaturePreparation | None = None,
        validate: bool = True,
        target: str = "target",
        random_state: int | None = 0,
    ) -> None:
        self.method = method
        self.options = options
        self.sources = sources  # type: ignore[assignment]
        self.class_map = class_map
        self.keep_source_classes = keep_source_classes
        self.preparation = preparation
        self.validate = validate
        self.target = target
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        domain: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit to the rows of all domains. Target rows that share a group are held out together."""
        method = self._named_method()
        data = check_optional_sources(self, X, y, domain)
        saved: Any = self.sources or {}
        if not isinstance(saved, Mapping) or set(saved) & set(data.domain.tolist()):
            raise InputError("sources must map names that no domain has to fitted classifiers")
        if groups is not None and np.shape(groups) != data.order.shape:
            raise InputError(f"X has {len(data.X)} rows but groups has {np.size(groups)}")
        raw = RawEvidence(data, saved, self.class_map or {}, self.target, self.random_state)
        self.notes_: list[str] = []
        self.classes_ = self._choose_classes(raw)
        preparation = self.preparation or FeaturePreparation()
        if method and "non-negative features" in method.needs and preparation.standardise != "none":
            preparation = FeaturePreparation(**preparation.get_params() | {"standardise": "scale"})

        self.preparation_, evidence = raw.prepare(self.classes_, preparation)
        self.dropped_ = {} if method else self._screen(evidence)
        if self.dropped_:
            self.preparation_, evidence = raw.prepare(self.classes_, preparation, self.dropped_)
        own_groups = None
        if groups is not None:
            own_groups = np.asarray(groups, dtype=object)[data.order][data.is_target]
        unused = dict.fromkeys(raw.source_names, 0.0)
        del data, raw  # with a large source, one copy of the rows fewer matters
        choice = self._choose(method, evidence, own_groups)
        self.method_, self.estimator_, self.parts_ = choice.name, choice.estimator, choice.parts
        self.source_weights_ = unused | choice.sources
        self.linear_ = _linear_student(choice.estimator, evidence)
        return self

    def _named_method(self) -> Method | None:
        if self.method.lower() == "auto":
            if self.options:
                raise InputError(f"auto has no option {next(iter(self.options))!r}; name a method")
            return None
        method = get_method(self.method, building.COMMAND)
        if method.family == "crossview":
            raise InputError(f"{method.name} is for another camera's view: use CrossViewGuard")
        return method

    def _choose_classes(self, raw: RawEvidence) -> Array:
        classes, extra = raw.target_classes, raw.source_classes - raw.target_classes
        if len(classes) < 2 or self.keep_source_classes:
            classes = classes | extra
        elif extra:
            names = sorted(map(str, extra))
            listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")
            self.notes_.append(
                f"No target row is labelled {listed}, so the model will not predict that; "
                "--keep-source-classes would."
            )
        if len(classes) < 2:
            found = f"1 class, {classes.pop()!r}" if classes else "no labels"
            raise InputError(f"two classes are needed, and the sources and target have {found}")
        return np.array(sorted(classes))

    def _screen(self, evidence: Evidence) -> dict[str, str]:
        dropped = useless_sources(evidence)
        if building.baselines(evidence.keeping(evidence.sources.keys() - dropped.keys())):
            return dropped
        self.notes_ += [f"{name} was used although {why}." for name, why in dropped.items()]
        return {}

    def _choose(self, method: Method | None, evidence: Evidence, groups: Array | None) -> Choice:
        learners = building.baselines(evidence)
        if not (learners or method):
            raise InputError("neither the target nor any one source has labels of two classes")
        self.validation_: str | None = None
        self.baseline_: str | None = None
        self.slope_: float | None = None
        self.gain_: tuple[float, ...] | None = None
        self.scores_: dict[str, dict[str, float]] = {}
        named = None
        if method:
            learn = partial(building.fit_method, method, self.options or {})
            shares = building.source_shares(method, estimator := learn(evidence), evidence)
            named = Choice(method.name, estimator, {}, shares), learn
        self.baselines_ = {name: learn(evidence) for name, learn in learners.items()}
        if evidence.is_labelled.any() and building.can_pool(evidence):
            self.baselines_["pooled"] = building.pooled(evidence)
        if named and not (self.validate and learners):
            return named[0]
        if held_out := HeldOut.of(evidence, groups):
            if groups is not None and held_out.clusters is None:
                self.notes_.append("Groups were too few to hold out whole: the gain may flatter.")
            return self._with_labels(evidence, held_out, named)
        return self._without_labels(evidence, named)

    def _with_labels(
        self, evidence: Evidence, held_out: HeldOut, named: tuple[Choice, Learner] | None
    ) -> Choice:
        if named:
            held_out.test("chosen", named[1], evidence)
            self.slope_ = held_out.slope("chosen")
        choice = named[0] if named else choose_with_labels(evidence, held_out)
        for name, learn in building.baselines(evidence).items():
            if name not in held_out.correct:
                held_out.test(name, learn, evidence)
        self.validation_ = HELD_OUT
        self.baseline_ = baseline = max(building.baselines(evidence), key=held_out.accuracy)
        self.scores_ = {name: {"accuracy": held_out.accuracy(name)} for name in held_out.correct}
        gain = held_out.gain("chosen", baseline)
        if not named and gain.mean <= 0 and gain.high < _NEGLIGIBLE_GAIN:
            self.notes_.append(f"Nothing improved on {baseline}; the best blend gained {gain}.")
            self.scores_["chosen"], self.gain_ = self.scores_[baseline], (0.0, 0.0, 0.0)
            self.slope_ = held_out.slope(baseline)
            shares = building.source_shares(get_method(baseline), None, evidence)
            return Choice(baseline, self.baselines_[baseline], {baseline: 1.0}, shares)
        self._report(gain, choice, f"{len(held_out.rows)} held-out target labels")
        return choice

    def _without_labels(self, evidence: Evidence, named: tuple[Choice, Learner] | None) -> Choice:
        learners = building.baselines(evidence)
        self.baseline_ = baseline = "source-only" if "source-only" in learners else "target-only"
        learn_baseline = learners[baseline]

        def judge(sample: Evidence) -> Any:
            if named and named[0].name == "pseudo-labelling":  # it cannot judge itself
                return self_trained(learn_baseline(sample), sample)
            return pseudo_labelled(sample)

        validation = LabelFree(evidence, judge)
        validation.test(baseline, learn_baseline, self.baselines_[baseline])
        if named:
            choice = named[0]
            validation.test("chosen", named[1], choice.estimator)
        else:
            choice, objection = choose_without_labels(evidence, validation, baseline)
            self.notes_ += [f"Self-training was not used: {objection}."] if objection else []
        if not evidence.is_labelled.any() and (rivals := rival_sources(evidence)):
            self.notes_.append(
                f"{' and '.join(rivals)} contradict each other on the target; label a few of its "
                "rows to show which is right."
            )
        self.scores_ = validation.measures
        why = "No target row has a label"
        if evidence.is_labelled.any():
            why = "The target has too few labels to hold any out (two of each class would do)"
        if gain := validation.gain("chosen", baseline):
            self.validation_ = LABEL_FREE
            self.notes_.append(f"{why}, so the gain is a much weaker estimate, made without them.")
            self._report(gain, choice, "The measures that need no labels")
        else:
            self.notes_.append(f"{why}, and there are no source rows: no gain can be estimated.")
        return choice

    def _report(self, gain: Gain, choice: Choice, judges: str) -> None:
        self.gain_ = astuple(gain)
        if choice.name == self.baseline_ and not self.options and gain.mean == 0:
            self.gain_ = (0.0, 0.0, 0.0)
        elif gain.high < 0:
            self.notes_.append(f"{choice.name} did worse than {self.baseline_} in validation.")
        elif gain.low <= 0:
            self.notes_.append(f"{judges} could not tell whether this beats {self.baseline_}.")

    @property
    def accuracies_(self) -> dict[str, float]:
        """Each candidate's accuracy on held-out target labels."""
        return {name: own["accuracy"] for name, own in self.scores_.items() if "accuracy" in own}

    def _scores(self, X: Array) -> Array:
        rows = self.preparation_.transform(X)
        if self.slope_:
            return self.slope_ * class_scores(self.estimator_, rows, self.classes_)
        return np.log(class_probabilities(self.estimator_, rows, self.classes_) + 1e-300)

    def baseline_probabilities(self, X: ArrayLike) -> dict[str, Array]:
        """The probabilities of `classes_` under each of `baselines_`."""
        check_is_fitted(self, "estimator_")
        rows = self.preparation_.transform(validate_data(self, X, reset=False))
        return {
            name: class_probabilities(model, rows, self.classes_)
            for name, model in self.baselines_.items()
        }


def _linear_student(teacher: Any, evidence: Evidence) -> SVM | None:
    """A linear SVM that labels a sample of all the rows as `teacher` does."""
    blocks = [evidence.X, *(source.usable[0] for source in evidence.data.values())]
    most = _STUDENT_ROWS // len(blocks) + 1
    X = np.vstack([block[some_rows(len(block), most, evidence.seed)] for block in blocks])
    labels = teacher.predict(X)
    return SVM(tol=0.01).fit(X, labels) if len(np.unique(labels)) > 1 else None
