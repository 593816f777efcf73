from ._demo import demo_files as demo_files
from ._demo import run_demo as run_demo
from ._demo import run_timeline_demo as run_timeline_demo
