"""From what a user gives `fit` to a similarity model."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from vistransfer._typing import Array, StrPath
from vistransfer._validation import check_choice
from vistransfer.data import (
    AttributeTable,
    Collection,
    PairList,
    read_attributes,
    read_collection,
    read_pairs,
)
from vistransfer.data.internal import Input, is_pair_table, unify_spellings
from vistransfer.encoders import Encoder
from vistransfer.encoders.internal import part_columns
from vistransfer.exceptions import InputError, VistransferWarning
from vistransfer.metric import Cosine
from vistransfer.metric.internal import check_same
from vistransfer.selection import Gain, SimilarityGuard
from vistransfer.selection.internal import PRESETS, PairValidation, Recipe, SourceData, draw_pairs
from vistransfer.semantic import AttributeSpace
from vistransfer.tasks._classifiers import row_digests
from vistransfer.tasks._encoding import Encoding
from vistransfer.tasks._similarity.model import SimilarityModel
from vistransfer.tasks._words import spaces as words

DRAWN_PAIRS = 4000


def read_target(given: PairList | Input, clips: Input | None) -> PairList | Collection:
    """Labelled pairs, or the labelled rows of an INPUT."""
    if not isinstance(given, PairList | Collection) and is_pair_table(str(given)):
        given = read_pairs(str(given), clips)
    elif clips is not None:
        raise InputError("--clips goes with a table of pairs, which has the columns a and b")
    if isinstance(given, PairList):
        if given.same is None:
            raise InputError(f"{given.clips.name}: the pairs need a column 'same'")
        if len(set(given.same)) < 2:
            cause = "the pairs are of one kind only; both same and not-same pairs are needed"
            raise InputError(f"{given.clips.name}: {cause}")
        return given
    return labelled_rows(read_collection(given))


def labelled_rows(collection: Collection) -> Collection:
    if len(set(collection.labels) - {None}) < 2:
        raise InputError(
            f"{collection.name}: two classes or more are needed, as subfolders or a 'label' column"
        )
    return collection.take(collection.is_labelled)


def pairs_of(target: PairList | Collection, count: int, seed: int) -> PairList:
    if isinstance(target, PairList):
        return target
    try:
        drawn = draw_pairs(target.labels, target.groups, count, np.random.default_rng(seed))
    except InputError as error:
        raise InputError(f"{target.name}: {error}") from error
    return PairList(target, *drawn).take(np.arange(len(drawn[0])))


@dataclass(frozen=True)
class Fitter:
    """`fit`'s options, read and checked once, to fit on one set of pairs or on each fold."""

    recipe: Recipe | None
    sources: list[Collection]
    attributes: AttributeTable | str | None
    phrases: StrPath | None
    unlabelled: list[Collection]
    encoder: Encoder | str | None
    seed: int
    jobs: int | None

    @classmethod
    def create(
        cls,
        *,
        sources: Sequence[Input] = (),
        attributes: AttributeTable | StrPath | None = None,
        phrases: StrPath | None = None,
        unlabeled: Input | None = None,
        method: str | None = None,
        space: str | None = None,
        dns: bool | None = None,
        metric: str | None = None,
        transfer: str | None = None,
        encoder: Encoder | str | None = None,
        options: Mapping[str, Any] | None = None,
        seed: int = 0,
        jobs: int | None = None,
    ) -> Self:
        parts = {"space": space, "dns": dns, "metric": metric, "transfer": transfer}
        if attributes is not None and not isinstance(attributes, AttributeTable):
            attributes = (
                "auto" if str(attributes).lower() == "auto" else read_attributes(attributes)
            )
        return cls(
            _recipe(method, parts, options or {}),
            [labelled_rows(read_collection(source)) for source in sources],
            attributes,
            phrases,
            [] if unlabeled is None else [read_collection(unlabeled)],
            encoder,
            seed,
            jobs,
        )

    def fit(self, target: PairList | Collection, *, estimate: bool = True) -> SimilarityModel:
        """Without `estimate`, a named method is not validated: `evaluate` tests it anyway."""
        pairs = pairs_of(target, DRAWN_PAIRS, self.seed)
        encoding, (clips, *others) = Encoding.fit(
            [pairs.clips, *self.sources, *self.unlabelled],
            self.encoder,
            vocabulary_from=self.sources,
            seed=self.seed,
            jobs=self.jobs,
        )
        pairs, sources = pairs.with_clips(clips), others[: len(self.sources)]
        source, table = self._source_data(encoding, pairs.clips, sources)
        if self.unlabelled:
            source = replace(source, unlabelled=others[-1].vectors)

        X = pairs.clips.vectors[pairs.index]
        same = check_same(np.asarray(pairs.same), len(X))[1]
        labels, groups = pairs.clips.labels[pairs.index], pairs.clips.groups[pairs.index]
        if self.recipe is None:
            parts = part_columns(encoding.fingerprint, pairs.clips.vectors)
            guard = SimilarityGuard(n_jobs=self.jobs, random_state=self.seed)
            model = _of_guard(encoding, guard._fit_with(X, same, labels, groups, source, parts))
        else:
            validation = PairValidation(X, same, labels, groups, self.seed) if estimate else None
            model = self._fit_recipe(self.recipe, encoding, X, same, source, validation)

        labelled = np.vstack([collection.vectors for collection in (pairs.clips, *sources)])
        return replace(
            model,
            notes=[*model.notes, *_table_notes(table)],
            _fitted_on=row_digests(labelled[labelled.any(axis=1)]),
            _attributes=_named_attributes(table, source),
        )

    def _fit_recipe(
        self,
        recipe: Recipe,
        encoding: Encoding,
        X: Array,
        same: Array,
        source: SourceData,
        validation: PairValidation | None,
    ) -> SimilarityModel:
        fit = recipe.fitter(source, seed=self.seed)
        model = SimilarityModel(encoding, fit(X, same), recipe.name)
        if not validation or not validation.splits:
            return model
        try:
            own, baseline = (
                validation.held_out(function, "decision_function", self.jobs)
                for function in (fit, lambda pairs, y: Cosine().fit(pairs, y))
            )
        except InputError as error:
            return replace(model, notes=[f"Nothing could be held out to test it: {error}."])
        gain = validation.gain(own, baseline)
        worse = ["It is worse than plain cosine here; --method auto would not have chosen it."]
        return replace(
            model,
            estimated_accuracy=validation.accuracy(own),
            gain=gain,
            candidates={
                "cosine": validation.accuracy(baseline),
                recipe.name: validation.accuracy(own),
            },
            notes=validation.caveats + (worse if gain.high < 0 else []),
        )

    def _source_data(
        self, encoding: Encoding, clips: Collection, sources: list[Collection]
    ) -> tuple[SourceData, AttributeTable | None]:
        source = SourceData(text_space=self._text_space(encoding))
        space = self.recipe.space if self.recipe else "raw"
        wants_rows = self.attributes is not None or space not in ("raw", "text")
        if in_target := not sources and wants_rows and clips.is_labelled.any():
            sources = [labelled_rows(clips)]
        if not sources:
            if self.attributes is not None:
                raise InputError("--attributes needs class labels: give --source, or --clips")
            return source, None
        y = np.array(unify_spellings(np.concatenate([s.labels for s in sources])), dtype=object)
        table = words.derive_attributes(y, self.phrases) if self.attributes == "auto" else None
        table = self.attributes if isinstance(self.attributes, AttributeTable) else table
        return replace(
            source,
            X=np.vstack([s.vectors for s in sources]),
            y=y,
            groups=np.concatenate([s.groups for s in sources]),
            domain=np.repeat(np.arange(len(sources)), list(map(len, sources))),
            attributes=table.rows_for(y) if table else None,
            in_target=bool(in_target),
        ), table

    def _text_space(self, encoding: Encoding) -> Any:
        if self.recipe and self.recipe.space != "text":
            return None
        if self.recipe or self.phrases:
            return words.text_space(encoding, self.phrases)
        try:
            return words.text_space() if words.reads_words(encoding) else None
        except InputError as error:  # vectors from a file need no hub otherwise
            warnings.warn(f"the text space is left out: {error}", VistransferWarning, stacklevel=2)
            return None


def _recipe(
    method: str | None, parts: Mapping[str, Any], options: Mapping[str, Any]
) -> Recipe | None:
    """None stands for the guard."""
    named: dict[str, Any] = {
        k: v.lower() if isinstance(v, str) else v for k, v in parts.items() if v is not None
    }
    preset = (method or "auto").lower()
    check_choice(
        "--method (others are named with --metric and --space)", preset, ["auto", *PRESETS]
    )
    if preset != "auto" or named:
        return replace(PRESETS.get(preset, Recipe()), **named, options=options)
    if options:
        cause = "the guard has no options; name a method with --metric or --method"
        raise InputError(f"--set {next(iter(options))}: {cause}")
    return None


def _of_guard(encoding: Encoding, guard: SimilarityGuard) -> SimilarityModel:
    return SimilarityModel(
        encoding,
        guard,
        guard.method_,
        guard.accuracies_.get(guard.method_),
        Gain(*guard.gain_) if guard.gain_ else None,
        guard.accuracies_,
        guard.notes_,
    )


def _table_notes(table: AttributeTable | None) -> list[str]:
    return ["The attribute table is model-labelled."] if table and table.model_labelled else []


def _named_attributes(
    table: AttributeTable | None, source: SourceData
) -> tuple[list[str], AttributeSpace] | None:
    """What `explain` needs. A derived table is made of phrases, which it has without this."""
    if not table or table.model_labelled or not source.attributes:
        return None
    if len({np.asarray(row).tobytes() for row in source.attributes.values()}) < 2:
        return None
    space = AttributeSpace(attributes=source.attributes).fit(*source.rows("attributes"))
    return [table.attributes[column] for column in space.concepts_], space
