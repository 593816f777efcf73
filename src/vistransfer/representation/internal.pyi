from ._base import DomainTransformer as DomainTransformer
from ._base import leading_axes as leading_axes
