from ._base import DomainTransformer as DomainTransformer
from ._base import leading_axes as leading_axes
from ._pipeline import call_in_domain as call_in_domain
