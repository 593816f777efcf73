"""What the similarity guard tries, and in which order."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.base import clone

from vistransfer._typing import Array
from vistransfer.exceptions import InputError
from vistransfer.metric import Cosine, CosineBlend, PairPipeline, PoolCosine
from vistransfer.selection._pair_validation import PairValidation
from vistransfer.selection._recipe import Recipe, SourceData
from vistransfer.solvers.threshold import fit_sigmoid

SHRINKAGE = 0.85
# How many standard errors a challenger must win by. Transfer has the higher bar: there are more
# such candidates to be lucky, and they fail harder.
_OWN_MARGIN, _TRANSFER_MARGIN = 1.0, 2.0


@dataclass(frozen=True, eq=False)
class Member:
    """An unfitted pair estimator, and the columns that it sees."""

    name: str
    estimator: Any
    columns: tuple[int, int]

    def fit(self, pairs: Array, same: Array) -> Any:
        return blend({self: 1.0}).fit(pairs, same)


def blend(weights: Mapping[Member, float]) -> Any:
    return CosineBlend(
        members=[member.estimator for member in weights],
        weights=list(weights.values()),
        columns=[member.columns for member in weights],
    )


def own_candidates(n_classes: float, columns: tuple[int, int], prefix: str = "") -> list[Member]:
    """The candidates that learn from the target's pairs alone. The last is the safe choice."""
    centred = Cosine(center=centring(n_classes))
    whitened = Cosine(center=centring(n_classes), shrinkage=SHRINKAGE)
    return [
        Member(f"{prefix}centred-cosine", centred, columns),
        Member(f"{prefix}whitened-cosine", whitened, columns),
    ]


def centring(n_classes: float) -> float:
    """How much of the training mean to subtract: 2/3 with three classes, 97% with ten."""
    return max(0.0, 1 - 3 / n_classes**2)


def source_spaces(source: SourceData) -> list[str]:
    if source.X is None:
        return []
    return ["category", "attribute", "hierarchy"] if source.attributes else ["category"]


class Trial(NamedTuple):
    name: str
    estimator: Any
    scores: Array
    sigmoid: tuple[float, float]
    members: Mapping[Member, float]

    @property
    def log_odds(self) -> Array:
        return self.sigmoid[0] * (self.scores - self.sigmoid[1])


class Search:
    """Candidates tried in order of simplicity, each against the best so far."""

    def __init__(self, validation: PairValidation, n_features: int, jobs: int | None) -> None:
        self.validation, self.columns, self.jobs = validation, (0, n_features), jobs
        self.trials: list[Trial] = []
        self._scores: dict[Member, Array] = {}

    def run(self, source: SourceData, parts: Mapping[str, tuple[int, int]]) -> Trial:
        n_classes, pool = self.validation.n_classes, source.unlabelled
        best = self._try({Member("cosine", Cosine(), self.columns): 1.0})
        own = [self._try({member: 1.0}) for member in own_candidates(n_classes, self.columns)]
        if not self.validation.holds_out_classes:
            return own[-1] if pool is None else self._try_pool(own[-1], pool)
        best = self._challenge(best, own, _OWN_MARGIN)
        if len(parts) > 1:
            alone = [
                own_candidates(n_classes, span, f"{name}:")[-1] for name, span in parts.items()
            ]
            mixes = [{m: 1.0} for m in alone] + [dict.fromkeys(alone, 1.0)]
            mixes += [dict.fromkeys(alone, 1.0) | {favoured: 3.0} for favoured in alone]
            best = self._challenge(best, [self._try(mix) for mix in mixes], _OWN_MARGIN)

        recipes = [Recipe(space, dns=True, metric="ldml") for space in source_spaces(source)]
        spaces = {} if source.text_space is None else {"text": [source.text_space]}
        if not source.in_target:
            spaces |= {r.space: r.fit_spaces(source, self.validation.points) for r in recipes}
        whitened = own[-1].estimator.members[0]
        cosines = [
            Member(
                f"{space}+whitened-cosine",
                PairPipeline(spaces=maps[:1], metric=whitened),
                self.columns,
            )
            for space, maps in spaces.items()
        ]
        total = sum(best.members.values())
        mixes = [{m: 1.0} for m in cosines] + [{**best.members, m: total / 2} for m in cosines]
        best = self._challenge(best, [self._try(mix) for mix in mixes], _TRANSFER_MARGIN)
        if pool is not None:
            best = self._challenge(best, [self._try_pool(best, pool)], _OWN_MARGIN)
        published = [
            self._try_recipe(recipe, source, spaces.get(recipe.space)) for recipe in recipes
        ]
        return self._challenge(best, list(filter(None, published)), _TRANSFER_MARGIN)

    def _try_recipe(
        self, recipe: Recipe, source: SourceData, maps: list[Any] | None
    ) -> Trial | None:
        """The published method. With no `maps` from a source, each split fits its own."""
        fit = partial(recipe.fit, source=source, spaces=maps) if maps else recipe.fitter(source)
        try:
            scores = self.validation.held_out(fit, "pair_score", self.jobs)
        except InputError:  # a split may keep too few classes to make the space from
            return None
        maps = maps or recipe.fit_spaces(source, self.validation.points)
        return self._record(recipe.name, PairPipeline(spaces=maps), scores, {})

    def _held_out(self, member: Member) -> Array:
        if member not in self._scores:
            self._scores[member] = self.validation.held_out(member.fit, "pair_score", self.jobs)
        return self._scores[member]

    def _try(self, members: Mapping[Member, float]) -> Trial:
        shares = np.divide(list(members.values()), sum(members.values()))
        names = [
            f"{share:.0%} {member.name}" for share, member in zip(shares, members, strict=True)
        ]
        name = " & ".join(names) if len(members) > 1 else next(iter(members)).name
        scores = shares @ [self._held_out(member) for member in members]
        return self._record(name, blend(members), scores, members)

    def _try_pool(self, base: Trial, pool: Array) -> Trial:
        # Every training clip joins the pool, so held-out classes have neighbours as real ones will.
        everything = np.vstack([self.validation.points, pool])
        pooled = PoolCosine(pool=everything, metric=base.estimator)
        self.pool_evidence = self.validation.held_out(
            lambda pairs, same: clone(pooled).fit(pairs, same), "_evidence", self.jobs
        )
        scores = (
            clone(pooled)
            ._calibrate(self.pool_evidence, self.validation.same)
            ._weigh(self.pool_evidence)
        )
        return self._record(f"{base.name}, smoothed over unlabelled clips", pooled, scores, {})

    def _record(
        self, name: str, estimator: Any, scores: Array, members: Mapping[Member, float]
    ) -> Trial:
        self.trials.append(
            Trial(name, estimator, scores, fit_sigmoid(scores, self.validation.same), members)
        )
        return self.trials[-1]

    def _challenge(self, holder: Trial, challengers: list[Trial], margin: float) -> Trial:
        best, largest = holder, 0.0
        for trial in challengers:
            lead, error = self.validation.advantage(expit(trial.log_odds), expit(holder.log_odds))
            if lead > max(margin * error, largest):
                best, largest = trial, lead
        return best
