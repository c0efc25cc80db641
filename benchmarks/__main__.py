import argparse
import os
import platform
from importlib.metadata import version

# Every row but the one on threads is for one core. This has to precede NumPy and torch.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

from benchmarks import footprint, races, waits

PARTS = {
    "engine": races.engine,
    "threads": races.threads,
    "aec": races.aec,
    "vector": races.vector,
    "ppo": races.ppo,
    "opponent": footprint.network_opponent,
    "start": footprint.start_up,
    "scaling": footprint.scaling,
    "memory": footprint.growth,
    "training": footprint.training_growth,
    "matches": waits.matches,
    "moments": waits.moments,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("parts", nargs="*", help=f"Any of {', '.join(PARTS)}. By default all.")
parser.add_argument("--rounds", type=int, default=9, help="Interleaved rounds of each race.")
arguments = parser.parse_args()
if unknown := set(arguments.parts) - set(PARTS):
    parser.error(f"unknown part {unknown.pop()}; the choices are {', '.join(PARTS)}")

packages = ("trefliki", "numba", "open_spiel", "ludopy", "pettingzoo", "sb3-contrib", "torch")
print(f"{footprint.processor()}, {os.cpu_count()} cores, Python {platform.python_version()}")
print(", ".join(f"{name} {version(name)}" for name in packages))
for part in arguments.parts or PARTS:
    print(flush=True)
    PARTS[part](arguments.rounds)
