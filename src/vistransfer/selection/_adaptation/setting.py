"""The evidence in the forms that the guard compares: untouched, and with the target centred."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sklearn.base import clone

from vistransfer._typing import Array
from vistransfer.selection._adaptation import building
from vistransfer.selection._adaptation.assembling import RawEvidence
from vistransfer.selection._adaptation.blend import class_scores
from vistransfer.selection._adaptation.class_mix import Movement
from vistransfer.selection._adaptation.classes import absent_classes
from vistransfer.selection._adaptation.evidence import Evidence
from vistransfer.selection._adaptation.preparation import FeaturePreparation, movement_of, part_way


@dataclass(frozen=True, eq=False)
class Setting:
    """Each form is prepared when it is first needed. `preparation` is not yet fitted."""

    raw: RawEvidence
    preparation: FeaturePreparation
    keep_source_classes: bool

    @property
    def may_centre(self) -> bool:
        return self.preparation.standardise == "domain"

    @cached_property
    def untouched(self) -> Evidence:
        """For the baselines: every class, and no statistic of the target's unlabelled rows."""
        preparation = clone(self.preparation)
        if self.may_centre:
            preparation.set_params(standardise="shared")
        return self.raw.under(self.raw.fitted(preparation, self.raw.classes), self.raw.classes)

    @cached_property
    def baselines(self) -> dict[str, Any]:
        """Those of "target-only" and "source-only" that the labels allow, fitted."""
        learners = building.baselines(self.untouched)
        return {name: learn(self.untouched) for name, learn in learners.items()}

    @cached_property
    def classes(self) -> Array:
        """The classes to predict: all but those that the target's labels show to be absent."""
        evidence = self.untouched
        if self.keep_source_classes or "source-only" not in self.baselines:
            return evidence.classes
        scores = class_scores(self.baselines["source-only"], evidence.X, evidence.classes)
        return evidence.classes[~absent_classes(evidence, scores)]

    @cached_property
    def plain(self) -> Evidence:
        """The untouched rows, for learning `classes`."""
        return self.untouched.narrowed(self.classes)

    @cached_property
    def movement(self) -> Movement | None:
        """None if there is no source, or a model that does not tell where its rows lay."""
        if not self.plain.sources:
            return None
        rows = self.raw.data.X[self.raw.data.is_target]
        return movement_of(rows, self.plain.preparation, self.classes)

    @cached_property
    def centred(self) -> Evidence:
        """Each domain about its own centre, if the preparation allows that."""
        if not self.may_centre:
            return self.plain
        return self.raw.under(self.raw.fitted(self.preparation, self.classes), self.classes)

    def partly_centred(self, reach: float) -> Evidence:
        """The same, with the target moved only `reach` of the way."""
        between = part_way(self.plain.preparation, self.centred.preparation, reach)
        return self.raw.under(between, self.classes)
