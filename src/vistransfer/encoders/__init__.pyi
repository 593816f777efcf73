from ._base import Encoder as Encoder
from ._embed import embed as embed
from ._embed import fit_vocabulary as fit_vocabulary
from ._pretrained.text import embed_text as embed_text
from ._registry import get_encoder as get_encoder
