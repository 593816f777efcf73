"""Files from the model hub: the only thing that vistransfer downloads."""

import errno
import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from vistransfer.exceptions import InputError

_DISK_ERRORS = {errno.EACCES, errno.EEXIST, errno.ENOTDIR, errno.EPERM, errno.EROFS, errno.ENOENT}
# A partial file that has not grown for this many seconds belongs to no running download.
_ABANDONED_AFTER = 3600


@dataclass(frozen=True)
class HubFile:
    """A file on the model hub, pinned by its commit and by its content."""

    repository: str
    revision: str
    filename: str
    sha256: str

    def __str__(self) -> str:
        return f"{self.repository}@{self.sha256[:12]}"

    def fetch(self) -> Path:
        """The local copy, downloaded if it is missing or damaged."""
        local = self._local(self.filename)
        if local and self._matches(local):
            return local
        path = self._download(self.filename, again=bool(local))
        if not self._matches(path):
            raise InputError(f"{self.repository}: {self.filename} is not the file that is expected")
        return path

    def fetch_folder(self) -> Path:
        """The local folder of this file and the model's configuration, as transformers needs."""
        self.fetch()
        return (self._local("config.json") or self._download("config.json")).parent

    def _local(self, filename: str) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        local = try_to_load_from_cache(self.repository, filename, revision=self.revision)
        return Path(local) if isinstance(local, str) else None

    def _download(self, filename: str, *, again: bool = False) -> Path:
        from huggingface_hub import hf_hub_download

        advice = "Connect once, or use an encoder that needs no download, such as stip"
        failure = f"{self.repository} is needed on first use, and could not be downloaded"
        with downloading(self.repository, f"{failure} from huggingface.co ({{}}). {advice}"):
            return Path(
                hf_hub_download(
                    self.repository, filename, revision=self.revision, force_download=again
                )
            )

    def _matches(self, path: Path) -> bool:
        status = path.stat()
        return _digest(path, status.st_size, status.st_ctime_ns) == self.sha256


@contextmanager
def downloading(repository: str, failure: str) -> Iterator[None]:
    """Tell a fault of the disk from one of the network, whose name goes in the {} of `failure`."""
    from huggingface_hub import constants

    cache = Path(constants.HF_HUB_CACHE)
    with suppress(OSError):  # what a killed process has left
        for partial in cache.glob(f"models--{repository.replace('/', '--')}/blobs/*.incomplete"):
            if time.time() - partial.stat().st_mtime > _ABANDONED_AFTER:
                partial.unlink()
    try:
        yield
    except Exception as error:  # which errors come through depends on the hub's HTTP client
        if isinstance(error, OSError) and (
            error.errno == errno.ENOSPC or (error.filename and error.errno in _DISK_ERRORS)
        ):
            raise InputError(
                f"{cache}: the weights of {repository} cannot be written here ({error.strerror}); "
                "set HF_HOME to a folder that can take them"
            ) from error
        raise InputError(failure.replace("{}", type(error).__name__)) from error


@lru_cache
def _digest(path: Path, *signs_of_change: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
