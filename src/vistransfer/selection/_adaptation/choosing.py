"""The guard's choice: a named method or the blend, against the untouched baseline."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from vistransfer._typing import Array
from vistransfer.exceptions import InputError
from vistransfer.selection._adaptation import building
from vistransfer.selection._adaptation.candidates import Choice
from vistransfer.selection._adaptation.evidence import Evidence
from vistransfer.selection._adaptation.held_out import CHOSEN, HeldOut, choose_with_labels
from vistransfer.selection._adaptation.plan import CENTRED, Plan, plan_for, plan_for_method
from vistransfer.selection._adaptation.screening import rival_sources
from vistransfer.selection._adaptation.setting import Setting
from vistransfer.selection._adaptation.unvalidated import choose_unvalidated, with_honest_slope
from vistransfer.selection._decision import decide
from vistransfer.selection._gain import Gain
from vistransfer.selection._table import Method, get_method

HELD_OUT, LABEL_FREE = "target labels", "label-free"
_BASELINES = ("source-only", "target-only", "pooled")
# The plan has already turned away what is risky, and a few labels are a noisy judge. So the
# baseline returns once it leads by so many standard errors (benchmarks/adapt_harm.py).
_RETURN_MARGIN = 0.5
# The folds share their training rows, and are fitted on fewer labels than the final model is.
_WIDENING = 1.3


@dataclass
class Outcome:
    """The choice, the form of the evidence that it was fitted to, and what is known of it."""

    choice: Choice
    evidence: Evidence
    validation: str | None = None
    baseline: str | None = None
    gain: Gain | None = None
    accuracies: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Chooser:
    """`groups` has a value for each target row. Those that share one are held out together."""

    setting: Setting
    groups: Array | None

    def choose(self, method: Method | None, options: Mapping[str, Any], validate: bool) -> Outcome:
        setting = self.setting
        if not (setting.baselines or method):
            raise InputError("neither the target nor any one source has labels of two classes")
        plan = plan_for_method(setting, method.name in _BASELINES) if method else plan_for(setting)
        evidence, named = plan.evidence, None
        if method:
            learn = partial(building.fit_method, method, options)
            shares = building.source_shares(method, estimator := learn(evidence), evidence)
            named = Choice(method.name, estimator, {}, shares)
        if named and not (validate and setting.baselines):
            outcome = Outcome(named, evidence)
        elif held_out := HeldOut.of(evidence, self.groups):
            if named:
                held_out.test(CHOSEN, learn, evidence)
                named = replace(named, slope=held_out.tested[CHOSEN].model)
            choice = named or choose_with_labels(plan, held_out)
            outcome = self._validated(choice, plan, held_out, may_return=not named)
        else:
            outcome = self._unvalidated(named, plan)
        if not named and plan.is_centred and outcome.evidence is evidence:
            outcome.choice = replace(outcome.choice, name=f"{CENTRED} {outcome.choice.name}")
        outcome.notes[:0] = self._absent_classes_note(outcome.evidence)
        return outcome

    def _validated(
        self, choice: Choice, plan: Plan, held_out: HeldOut, may_return: bool
    ) -> Outcome:
        untouched, judge = self.setting.untouched, held_out.judge
        for name, learn in building.baselines(untouched).items():
            held_out.test(name, learn, untouched)
        chosen = held_out.tested[CHOSEN]
        baseline = max(map(held_out.tested.__getitem__, self.setting.baselines), key=judge.accuracy)
        gain, name = _widened(judge.gain(chosen, baseline, cautious=True)), baseline.name
        accuracies = judge.accuracies(held_out.tested.values())
        outcome = Outcome(choice, plan.evidence, HELD_OUT, name, gain, accuracies)
        if self.groups is not None and judge.clusters is None:
            outcome.notes.append("Groups were too few to hold out whole: the gain may flatter.")
        is_beaten = decide(chosen, [baseline], judge, margin=_RETURN_MARGIN) is baseline
        # A few labels can favour target-only by chance, and giving up a source may cost much.
        if may_return and is_beaten and (name == "source-only" or gain.high < 0):
            outcome.notes.append(f"Nothing improved on {name}; the best blend gained {gain}.")
            shares = building.source_shares(get_method(name), None, untouched)
            model, slope = self.setting.baselines[name], baseline.model
            outcome.choice = Choice(name, model, {name: 1.0}, shares, slope=slope)
            outcome.evidence, outcome.gain = untouched, Gain(0.0, 0.0, 0.0)
            accuracies[CHOSEN] = accuracies[name]
        elif choice.name == name and gain.mean == 0:
            outcome.gain = Gain(0.0, 0.0, 0.0)
        elif gain.high < 0:
            outcome.notes.append(f"{choice.name} did worse than {name} in validation.")
        elif gain.low <= 0:
            judges = f"{len(held_out.rows)} held-out target labels"
            outcome.notes.append(f"{judges} could not tell whether this beats {name}.")
        return outcome

    def _unvalidated(self, named: Choice | None, plan: Plan) -> Outcome:
        evidence = plan.evidence
        choice = with_honest_slope(named, plan) if named else choose_unvalidated(plan)
        baseline = "source-only" if "source-only" in self.setting.baselines else "target-only"
        why = "The target has too few labels to hold any out"
        notes = [plan.note] if plan.note and not named else []
        if not evidence.is_labelled.any():
            why = "No target row has a label"
            if rivals := rival_sources(evidence):
                notes.append(
                    f"{' and '.join(rivals)} contradict each other on the target; label a few of "
                    "its rows to show which is right."
                )
        notes.append(f"{why}, so the gain is unknown. Two or more of each class would measure it.")
        return Outcome(choice, evidence, LABEL_FREE, baseline, notes=notes)

    def _absent_classes_note(self, evidence: Evidence) -> list[str]:
        absent = set(self.setting.untouched.classes.tolist()) - set(evidence.classes.tolist())
        names = sorted(map(str, absent))
        listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")
        note = (
            f"The target's labels show no sign of {listed}, so the model will not predict that; "
            "`keep_source_classes` would."
        )
        return [note] if absent else []


def _widened(gain: Gain) -> Gain:
    low, high = (gain.mean + _WIDENING * (end - gain.mean) for end in (gain.low, gain.high))
    return Gain(gain.mean, max(low, -1.0), min(high, 1.0))
