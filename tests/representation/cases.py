from tests.common.problem import Case
from vistransfer import representation as rep

ADAPTERS = {
    "feature-replication": rep.FeatureReplication(),
    "coral": rep.CORAL(),
    "linear-ot": rep.LinearOT(),
    "subspace-alignment": rep.SubspaceAlignment(),
    "gfk": rep.GFK(n_components=4),
    "tca": rep.TCA(),
    "tca-gaussian": rep.TCA(kernel="gaussian"),
    "tca-nystrom": rep.TCA(kernel="gaussian", n_landmarks=20),
    "jda": rep.JDA(),
}
WEIGHTS_ONLY = "it weights the fitted rows and maps none; its pipeline takes this check"

CASES = [
    *(Case(name, adapter, "domains") for name, adapter in ADAPTERS.items()),
    *(
        Case(f"{name}-pipeline", rep.DomainPipeline(adapter), "domains")
        for name, adapter in {**ADAPTERS, "kmm": rep.KMM()}.items()
    ),
    Case(
        "kmm",
        rep.KMM(),
        "domains",
        dict.fromkeys(["unfitted", "shuffle", "degenerate", "bad input", "save"], WEIGHTS_ONLY),
    ),
    Case("pseudo-labelling", rep.PseudoLabelling(), "domains"),
]
