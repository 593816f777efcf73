"""What every guard tells of its choice."""

from dataclasses import dataclass
from typing import Any

from sklearn.utils.validation import check_is_fitted

from vistransfer.selection._gain import Gain


@dataclass(frozen=True)
class Report:
    """A guard's choice and the evidence for it. Every fitted guard has one, as `report_`.

    Attributes
    ----------
    method : str
        The name of what was chosen.
    baseline : str or None
        The name of what a careful user would do with no transfer; None if nothing was compared.
    gain : Gain or None
        The held-out accuracy of `method` minus that of `baseline`; None if it is unknown.
    accuracies : dict of str to float
        The held-out accuracy of each candidate that was validated, from 0 to 1.
    notes : list of str
        Sentences on what the user should know of the choice.
    """

    method: str
    baseline: str | None
    gain: Gain | None
    accuracies: dict[str, float]
    notes: list[str]


class ReportMixin:
    """Gives `report_` to a guard that sets `method_`, `baseline_`, `gain_`, `accuracies_` and
    `notes_`.

    Those hold plain values, `gain_` a tuple or None, so that a model file can store them.
    """

    @property
    def report_(self: Any) -> Report:
        """The choice, its gain over the baseline, and each candidate's accuracy."""
        check_is_fitted(self, "method_")
        gain = Gain(*self.gain_) if self.gain_ else None
        return Report(self.method_, self.baseline_, gain, dict(self.accuracies_), list(self.notes_))
