from ._answers import Answer as Answer
from ._entries import Window as Window
from ._indexing import with_region as with_region
from ._rows import read_library as read_library
from ._teacher import Teacher as Teacher
