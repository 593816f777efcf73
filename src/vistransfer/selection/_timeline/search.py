"""The order in which the guard tries its choices."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from vistransfer._domains import UNLABELLED
from vistransfer.selection._decision import Candidate, decide
from vistransfer.selection._timeline.folds import TIME
from vistransfer.selection._timeline.held_out import HeldOut, Recipe
from vistransfer.selection._timeline.self_training import SelfTraining

# The lead that a challenger needs, in standard errors (benchmarks/timeline.py). A setting of the
# model needs little, and a source must prove itself. One of several views often leads by chance.
_SETTING_MARGIN, _SOURCE_MARGIN, _SINGLE_VIEW_MARGIN = 0.5, 1.0, 2.0
# A view with less than this share of the best one's held-out merit over chance is not blended in.
_USEFUL_SHARE = 0.5
_TELLING_ACCURACY = (0.6, 0.8)
_SHRINKAGES = (0.3,)
_WEIGHTS, _IGNORED_ORDER = (0.4, 3.0), 1e3


class Search:
    """Improves one recipe a step at a time. `accuracies` records the named ones that it tried."""

    def __init__(self, held_out: HeldOut) -> None:
        self.held_out, self.accuracies = held_out, dict[str, float]()
        self.self_training = SelfTraining(held_out)

    def run(self) -> Candidate[Recipe]:
        alone = [self._view_alone(view) for view in self.held_out.views]
        # Few bouts mislead mostly where they are too few to learn from.
        most = np.interp(max(self.accuracies.values()), _TELLING_ACCURACY, (0, 1))
        self.held_out.trust = max(self.held_out.trust, float(most))
        best = self._blend(alone)
        best = self._improved(best, [self._tried(best, n_context=1)])
        best = self._improved(best, [self._tried(best, shrinkage=s) for s in _SHRINKAGES])
        for name, source in self.held_out.sources.items():
            if source.X is not None and (source.marked.codes != UNLABELLED).any():
                best = self._with_pictures(best, name)
        best = self._improved(best, [self._decoded(best, weight=weight) for weight in _WEIGHTS])
        best = self._improved(best, [self._decoded(best, smoothing=_IGNORED_ORDER)])
        for name, source in self.held_out.sources.items():
            if (source.marked.codes != UNLABELLED).any():
                best = self._with_order(best, name)
        return self._with_unmarked_time(best) if self.self_training.is_possible else best

    def _view_alone(self, view: str) -> dict[bool, Candidate[Recipe]]:
        """A view as it is, and centred if whole recordings are held out to judge that by."""
        settings = [False] if self.held_out.folds.kind == TIME else [False, True]
        recipes = {centre: Recipe(((view, 1.0),), centre) for centre in settings}
        return {
            centre: self._record(self.held_out.weighed(recipe), view + ", centred" * centre)
            for centre, recipe in recipes.items()
        }

    def _blend(self, alone: list[dict[bool, Candidate[Recipe]]]) -> Candidate[Recipe]:
        """The views that are of use together, unless one alone is clearly better."""
        chance = self.held_out.judge.accuracy(self.held_out.commonest())
        found = []
        for centre in alone[0]:
            singles = [own[centre] for own in alone]
            leads = [self.held_out.judge.accuracy(single) - chance for single in singles]
            least = min(_USEFUL_SHARE * self.held_out.trust * max(leads), max(leads))
            useful = [single for single, lead in zip(singles, leads, strict=True) if lead >= least]
            views = tuple(single.model.views[0] for single in useful)
            blend = self._record(self.held_out.weighed(Recipe(views, centre)))
            found.append(self._improved(blend, singles, _SINGLE_VIEW_MARGIN))
        if self.held_out.trust < 0.5:
            found.reverse()  # a class seen in so few recordings would be known by their looks
        return self._improved(found[0], found[1:])

    def _with_pictures(self, best: Candidate[Recipe], source: str) -> Candidate[Recipe]:
        # Footage from elsewhere may be of use only once it is centred.
        tried = [
            self._tried(best, pictures=(*best.model.pictures, (source, weight)), centre=centre)
            for centre in dict.fromkeys([best.model.centre, True])
            for weight in (0.2, 1.0)
        ]
        self.accuracies[f"with the pictures of {source}"] = max(
            map(self.held_out.judge.accuracy, tried)
        )
        return decide(best, tried, self.held_out.judge, margin=_SOURCE_MARGIN)

    def _with_order(self, best: Candidate[Recipe], source: str) -> Candidate[Recipe]:
        orders = [(*best.model.orders, (source, weight)) for weight in (0.2, 1.0)]
        tried = [self._decoded(best, orders=own, smoothing=1.0) for own in orders]
        self.accuracies[f"with the order of {source}"] = max(
            map(self.held_out.judge.accuracy, tried)
        )
        return decide(best, tried, self.held_out.judge, margin=_SOURCE_MARGIN)

    def _with_unmarked_time(self, best: Candidate[Recipe]) -> Candidate[Recipe]:
        # Uncentred, a model's guesses tend to learn the person or the day in place of the action.
        start = best
        if not best.model.centre and self.held_out.folds.kind != TIME:
            start = self._tried(best, centre=True)
        tried = self._record(self.self_training.validated(start.model), "self-trained")
        is_more_accurate = self.held_out.judge.gain(tried, best).mean > 0
        return tried if is_more_accurate else self._improved(best, [tried], margin=0)

    def _tried(self, best: Candidate[Recipe], **changes: Any) -> Candidate[Recipe]:
        """A change to the classifiers, whose scores must then be weighed again."""
        return self._record(self.held_out.weighed(replace(best.model, **changes)))

    def _decoded(self, best: Candidate[Recipe], **changes: Any) -> Candidate[Recipe]:
        return self._record(replace(best.model, **changes))

    def _record(self, recipe: Recipe, name: str = "") -> Candidate[Recipe]:
        candidate = self.held_out.candidate(recipe, name)
        if name:
            self.accuracies[name] = self.held_out.judge.accuracy(candidate)
        return candidate

    def _improved(
        self,
        best: Candidate[Recipe],
        challengers: Iterable[Candidate[Recipe]],
        margin: float = _SETTING_MARGIN,
    ) -> Candidate[Recipe]:
        # The fewer the bouts, the more of a lead is chance.
        margin /= self.held_out.trust
        return decide(best, challengers, self.held_out.judge, margin=margin)
