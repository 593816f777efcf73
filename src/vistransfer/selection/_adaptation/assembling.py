"""From a guard's arguments to prepared evidence."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from vistransfer._domains import Domains
from vistransfer._typing import Array
from vistransfer.selection._adaptation.blend import ScoreBlend
from vistransfer.selection._adaptation.evidence import Evidence, SavedSource, SourceRows
from vistransfer.selection._adaptation.preparation import FeaturePreparation, span_of


@dataclass(frozen=True)
class RawEvidence:
    """The rows of all domains and the saved models, before any preparation."""

    data: Domains
    models: Mapping[str, Any]
    class_map: Mapping[Any, Sequence[Any]]
    target: str
    seed: int | None

    @property
    def labels(self) -> Array:
        return np.append(self.data.classes.astype(object), np.array(None))[self.data.codes]

    @property
    def source_names(self) -> list[str]:
        return [*self.data.source_names, *self.models]

    @property
    def target_classes(self) -> set[Any]:
        return set(self.labels[self.data.is_target]) - {None}

    @property
    def source_classes(self) -> set[Any]:
        own = {name for model in self.models.values() for name in model.classes_.tolist()}
        taught = {name for each in own for name in self.class_map.get(each, [each])}
        return taught | set(self.labels[~self.data.is_target]) - {None}

    def prepare(
        self, classes: Array, preparation: FeaturePreparation, without: Collection[str] = ()
    ) -> tuple[FeaturePreparation, Evidence]:
        """A fitted copy of `preparation`, and the evidence under it, less some sources."""
        data, labels = self.data, self.labels
        models = {name: model for name, model in self.models.items() if name not in without}
        saved = [getattr(model, "preparation_", None) for model in models.values()]
        # A model's classifier can read the target's own standardisation if the other steps agree.
        opened = all(saved) and len({_steps(each) for each in saved}) == 1
        preparation = clone(preparation).set_params(target=self.target)
        if opened:
            root, unit_length, centred = _steps(saved[0])
            preparation.set_params(reference=saved[0], root=root, unit_length=unit_length)
            if centred != "domain":
                preparation.set_params(standardise=centred)
        elif models:
            preparation.set_params(root=False, standardise="none", unit_length=False)

        used = ~np.isin(data.domain, list(without)) if without else slice(None)
        wanted = set(classes.tolist())
        known = np.array([label if label in wanted else None for label in labels], dtype=object)
        if set(known[used]) - {None} != wanted:
            known[:] = None  # labels of only some classes would pass for the whole target
        preparation.fit(data.X[used], known[used], data.domain[used]).set_params(reference=None)

        X = preparation.transform(data.X[data.is_target])
        sources: dict[str, SourceRows | SavedSource] = {}
        for name in data.source_names:
            if name not in without:
                own = span_of(data, name)
                sources[name] = SourceRows(
                    preparation.transform(data.X[own], name), labels[own], classes
                )
        for name, model in models.items():
            parts = (model.estimator_, model.linear_ or model.estimator_) if opened else [model] * 2
            sources[name] = SavedSource(*(self._renamed(part, X) for part in parts))
        same_classes = preparation.classes_.tolist() == classes.tolist()
        shares = preparation.class_shares_ if same_classes else None
        y = labels[data.is_target]
        return preparation, Evidence(classes, X, y, self.target, sources, shares, self.seed)

    def _renamed(self, model: Any, X: Array) -> Any:
        if all(self.class_map.get(own, [own]) == [own] for own in model.classes_.tolist()):
            return model
        # A class that teaches nothing keeps its place, so that the others' scores keep their sense.
        class_map = {own: names or [f"({own})"] for own, names in self.class_map.items()}
        return ScoreBlend(sources=[model], class_map=class_map).fit(X[:1])


def _steps(preparation: Any) -> tuple[bool, bool, str]:
    centred = "domain" if preparation.standardise == "shared" else preparation.standardise
    return preparation.root_, preparation.unit_length_, centred
