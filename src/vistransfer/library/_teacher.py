"""Learning a similarity from a person's answers about a library."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from vistransfer._typing import Array, StrPath
from vistransfer.data import PairList
from vistransfer.exceptions import InputError
from vistransfer.library._answers import Answer, Answers
from vistransfer.library._entries import Window
from vistransfer.library._searcher import Searcher
from vistransfer.metric.internal import components, group_codes
from vistransfer.selection.internal import information, opening_weights, sampling_bias
from vistransfer.solvers.linalg import row_dots
from vistransfer.tasks import SimilarityModel

FEWEST_OF_EACH = 3
_ASKED_WINDOWS = 1000
_CANDIDATES = 4000


class _Sample(NamedTuple):
    """Windows to ask about, random pairs of them, and those pairs' default similarity."""

    revision: str
    windows: list[Window]
    X: Array
    pairs: Array
    scores: Array


class _Fit(NamedTuple):
    state: object
    sample: _Sample
    model: SimilarityModel
    answers: Array
    log_odds: Array


class Teacher:
    """Asks about pairs, and fits to the answers. `next_pair` never waits for a refit."""

    def __init__(self, searcher: Searcher, *, seed: int = 0) -> None:
        self.searcher, self.answers, self.seed = searcher, Answers(searcher.store), seed
        self._drawn: _Sample | None = None
        self._fit: _Fit | None = None
        self._fitting = threading.Lock()

    def counts(self) -> dict[str, int]:
        kinds = [answer.same for answer in self.answers.pairs()]
        same, different, skipped = map(kinds.count, (True, False, None))
        enough = min(same, different) >= FEWEST_OF_EACH
        return {"same": same, "different": different, "skipped": skipped, "enough": enough}

    def next_pair(self) -> tuple[Window, Window] | None:
        """An informative pair whose answer does not follow from earlier ones, if any is left."""
        answers, sample, fit = self.answers.pairs(), self._sample(), self._fit
        unsettled = np.flatnonzero(~_settled(sample, answers))
        if not len(unsettled):
            return None
        if fit and fit.sample is sample:
            weights = information(fit.log_odds[unsettled], fit.answers)
        else:
            given = np.array([answer.same for answer in answers if answer.same is not None])
            weights = opening_weights(sample.scores[unsettled], given)
        rng = np.random.default_rng([self.seed, len(answers)])
        a, b = sample.pairs[rng.choice(unsettled, p=weights / weights.sum())]
        return sample.windows[a], sample.windows[b]

    def refit(self) -> SimilarityModel | None:
        """The model for the answers as they stand; None until there are enough of both kinds."""
        with self._fitting:
            answers = [answer for answer in self.answers.pairs() if answer.same is not None]
            sample, same = self._sample(), np.array([answer.same for answer in answers], dtype=bool)
            state = sample.revision, [(a.key, b.key, y) for a, b, y in answers]
            if min(same.sum(), (~same).sum()) < FEWEST_OF_EACH:
                self._fit = None
            elif not self._fit or self._fit.state != state:
                model = self._fit_model(answers, same, sample)
                log_odds = model.log_odds(*sample.X[sample.pairs.T])
                model._shift_log_odds(sampling_bias(log_odds, same))
                self._fit = _Fit(state, sample, model, same, log_odds)
            return self._fit.model if self._fit else None

    def estimate(self) -> dict[str, Any]:
        """The held-out accuracy after a refit, and what to make of it."""
        model = self.refit()
        if not model or model.estimated_accuracy is None:
            verdict = "Keep going: this needs a few more answers of each kind."
            return {"fitted": bool(model), "accuracy": None, "verdict": verdict}
        gain = "" if model.method == "cosine" else f" Against plain cosine: {model.gain}."
        caveat = "It is measured on the pairs that were asked, and is rough until there are dozens."
        verdict = f"Method: {model.method}.{gain} {caveat}"
        return {"fitted": True, "accuracy": model.estimated_accuracy, "verdict": verdict}

    def save_model(self, path: StrPath) -> None:
        if not (model := self.refit()):
            raise InputError(f"a model needs {FEWEST_OF_EACH} answers of each kind first")
        model.save(path)

    def _fit_model(
        self, answers: Sequence[Answer], same: Array, sample: _Sample
    ) -> SimilarityModel:
        searcher = self.searcher
        windows = {window.key: window for answer in answers for window in (answer.a, answer.b)}
        row = {key: i for i, key in enumerate(windows)}
        index = np.array([(row[a.key], row[b.key]) for a, b, _ in answers])
        clips = searcher.as_collection(searcher.vectors(list(windows.values())))
        model = SimilarityModel.fit(
            PairList(clips, index, same), unlabeled=searcher.as_collection(sample.X), seed=self.seed
        )
        return replace(model, encoding=searcher.encoding)  # with the vocabulary, if there is one

    def _sample(self) -> _Sample:
        space, rng = self.searcher.space(), np.random.default_rng(self.seed)
        snapshot = space.snapshot
        if self._drawn and self._drawn.revision == snapshot.settings["revision"]:
            return self._drawn
        drawn = np.sort(rng.permutation(len(snapshot))[:_ASKED_WINDOWS])
        windows = self.searcher.store.windows_at(snapshot, drawn)
        windows = list({window.key: window for window in windows}.values())  # one of equal copies
        positions = np.array([snapshot.position_of(window) for window in windows])
        groups = np.array([window.entry.group_of_windows for window in windows], dtype=object)
        a, b = np.triu_indices(len(windows), 1)
        apart = np.not_equal(*group_codes(groups, len(windows))[[a, b]])
        # One long video is one group, and then its separate moments have to do.
        allowed = apart if apart.any() else ~space.overlap(positions[a], positions[b])
        pairs = np.c_[a, b][rng.permutation(np.flatnonzero(allowed))[:_CANDIDATES]]
        scores = row_dots(*space.rows[positions][pairs.T])
        self._drawn = _Sample(
            snapshot.settings["revision"], windows, snapshot.vectors(positions), pairs, scores
        )
        return self._drawn


def _settled(sample: _Sample, answers: Sequence[Answer]) -> Array:
    """Which of the sample's pairs were skipped, answered, or follow from chains of "same"."""
    row = {window.key: i for i, window in enumerate(sample.windows)}
    index = [[row.setdefault(w.key, len(row)) for w in (a, b)] for a, b, _ in answers]

    def pairs_answered(same: bool | None) -> Array:
        chosen = [pair for pair, answer in zip(index, answers, strict=True) if answer.same is same]
        return np.array(chosen, dtype=int).reshape(-1, 2)

    def codes(pairs: Array) -> Array:
        return np.sort(pairs, axis=1) @ [len(row), 1]

    action = components(pairs_answered(True), len(row))
    actions = action[sample.pairs]
    return (
        (actions[:, 0] == actions[:, 1])
        | np.isin(codes(actions), codes(action[pairs_answered(False)]))
        | np.isin(codes(sample.pairs), codes(pairs_answered(None)))
    )
