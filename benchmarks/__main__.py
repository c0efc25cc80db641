import argparse
import os
import platform
from importlib.metadata import version

# Every row but those on threads is for one core. This has to precede NumPy and torch.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

from benchmarks import beside, footprint, races, research, waits
from benchmarks.workloads import WORKLOADS

PARTS = {
    "engine": races.engine,
    "threads": races.threads,
    "tree": research.tree,
    "aec": races.aec,
    "single": races.single,
    "vector": races.vector,
    "ppo": races.ppo,
    "own": research.own,
    "sampling": research.sampling,
    "network": research.network,
    "pairing": research.pairing,
    "start": footprint.start_up,
    "scaling": footprint.scaling,
    "memory": footprint.growth,
    "training": footprint.training_growth,
    "matches": waits.matches,
    "moments": waits.moments,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("parts", nargs="*", help=f"Any of {', '.join(PARTS)}. By default all.")
parser.add_argument("--rounds", type=int, default=40, help="Interleaved rounds of each race.")
parser.add_argument("--beside", metavar="COMMIT", help=f"Race it at {', '.join(WORKLOADS)}.")
arguments = parser.parse_args()
choices = WORKLOADS if arguments.beside else PARTS
if unknown := set(arguments.parts) - set(choices):
    parser.error(f"unknown part {unknown.pop()}; the choices are {', '.join(choices)}")

packages = ("trefliki", "numba", "open_spiel", "ludopy", "pettingzoo", "sb3-contrib", "torch")
print(f"{footprint.processor()}, {os.cpu_count()} cores, Python {platform.python_version()}")
print(", ".join(f"{name} {version(name)}" for name in packages))
if arguments.beside:
    beside.compare(arguments.beside, arguments.parts or list(WORKLOADS), arguments.rounds)
else:
    print("Races give a median rate a second, and the median and quartiles of our ratio to it.")
    for part in arguments.parts or PARTS:
        print(flush=True)
        PARTS[part](arguments.rounds)
