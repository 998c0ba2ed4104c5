"""python -m benchmarks DATA [SECTION ...]

DATA is the folder with nyt, redocred, cdr, codex-s and umls. Each section prints Markdown tables,
and runs in a process of its own, so that none inherits another's memory or thread pools.
"""

import argparse
import subprocess
import sys

SECTIONS = ("accuracy", "lists", "models", "graphs", "peers", "features", "browser", "classroom")

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("data")
parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
options = parser.parse_args()
if unknown := set(options.sections) - set(SECTIONS):
    parser.error(f"there is no section {unknown.pop()}")
failed = False
for section in options.sections or SECTIONS:
    print(f"\n## {section}", flush=True)
    data = [] if section == "classroom" else [options.data]
    failed |= bool(subprocess.call([sys.executable, "-m", f"benchmarks.{section}", *data]))
sys.exit(failed)
