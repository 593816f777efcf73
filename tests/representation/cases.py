from tests.common.problem import Case
from vistransfer import representation as rep

ADAPTERS = {
    "feature-replication": rep.FeatureReplication(),
    "coral": rep.CORAL(),
    "linear-ot": rep.LinearOT(),
    "optimal-transport": rep.OptimalTransport(),
    "sinkhorn": rep.OptimalTransport(entropy=0.1, class_penalty=0.01),
    "subspace-alignment": rep.SubspaceAlignment(),
    "gfk": rep.GFK(n_components=4),
    "tca": rep.TCA(),
    "tca-gaussian": rep.TCA(kernel="gaussian"),
    "tca-nystrom": rep.TCA(kernel="gaussian", n_landmarks=20),
    "jda": rep.JDA(),
    "scl": rep.SCL(),
    "scl-information": rep.SCL(selection="information"),
    "mmde": rep.MMDE(n_components=3, tol=0.1),
    "self-taught": rep.SelfTaught(n_rounds=5),
    "self-taught-parts": rep.SelfTaught(n_rounds=5, non_negative=True),
    "sparse-prototypes": rep.SparsePrototypes(),
    "low-rank": rep.LowRankReconstruction(tol=1e-2),
}
WEIGHTERS = {"kmm": rep.KMM(), "ulsif": rep.ULSIF()}
WEIGHTS_ONLY = "it weights the fitted rows and maps none; its pipeline takes this check"
NO_OUTPUTS = dict.fromkeys(["unfitted", "shuffle", "degenerate", "bad input", "save"], WEIGHTS_ONLY)

CASES = [
    *(Case(name, adapter, "domains") for name, adapter in ADAPTERS.items()),
    *(
        Case(f"{name}-pipeline", rep.DomainPipeline(adapter), "domains")
        for name, adapter in {**ADAPTERS, **WEIGHTERS, "k-svd": rep.KSVD()}.items()
    ),
    *(Case(name, weighter, "domains", NO_OUTPUTS) for name, weighter in WEIGHTERS.items()),
    Case("pseudo-labelling", rep.PseudoLabelling(), "domains"),
    Case("k-svd", rep.KSVD(n_rounds=3), "rows"),
    Case("dcddl", rep.DCDDL(), "domains"),
    Case("tri-factorisation", rep.TriFactorisation(n_rounds=50), "domains"),
    Case("mixture-prior", rep.MixturePrior(), "domains"),
]
