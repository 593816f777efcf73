"""The pair lists that benchmarks distribute: ASLAN's, and those in LFW's form."""

import warnings
from pathlib import Path

from vistransfer._typing import StrPath
from vistransfer.data import _aslan, _lfw
from vistransfer.data._collection import Collection
from vistransfer.data._folders import find_media
from vistransfer.data._pair_list import PairList
from vistransfer.exceptions import InputError, VistransferWarning
from vistransfer.media.item import Item


def is_benchmark_pairs(path: Path) -> bool:
    """Whether this is one of ASLAN's pair or descriptor files, or a list in LFW's form."""
    return _aslan.is_view(path) or _aslan.is_descriptor_file(path) or _lfw.is_pair_list(path)


def split_fold(path: StrPath) -> tuple[Path, str]:
    """The file and the fold of ``ASLAN_HOG_pairs.mat#fold=3``. Other files have no fold."""
    name, _, fold = str(path).partition("#fold=")
    return (Path(name), fold) if _aslan.is_descriptor_file(Path(name)) else (Path(path), "")


def read_benchmark(path: Path, fold: str, known: Collection | None) -> PairList:
    """The pairs over the `known` clips, or else over those beside the list."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if _aslan.is_descriptor_file(path):
        if known is not None:
            raise InputError(f"{path}: this holds its own vectors; leave `clips` out")
        if not fold:
            cause = "each fold has its own vocabulary, and fold 1's is used"
            hint = f"choose with {path.name}#fold=N, or use all in 'experiment full-scale'"
            warnings.warn(f"{path}: {cause}; {hint}", VistransferWarning, stacklevel=3)
        named = _aslan.view_beside(path)
        (known,) = _aslan.read_descriptors(path, named, [fold or "1"])
    else:
        named = _aslan.read_view(path) if _aslan.is_view(path) else _lfw.read_pair_list(path)
        if known is None:
            known = Collection.from_items(map(Item, find_media(path.parent)), name=str(path.parent))
    return PairList(*named.locate(known), named.same, named.folds)
