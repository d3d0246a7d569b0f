"""Reruns every comparison with DEAP, pyoperon and SysIdentPy, one after another.

The data is not part of gpmark; docs/accuracy.md says where it is from. Its folder holds
regression/*.csv, classification/*.csv, feynman.csv, spambase.csv, and in sysid/ tanks.csv,
buck-train.csv and buck-test.csv. A comparison whose data is missing is skipped.
"""

import argparse
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
# A script with its arguments, and what it needs from the data folder.
COMPARISONS = {
    "versus_deap.py": None,
    "programs.py": None,
    "programs.py --only spambase --spambase {data}/spambase.csv": "spambase.csv",
    "own_operators.py": None,
    "versus_operon.py": None,
    "feynman.py {here}/laws.csv": None,
    "systems.py . --only random": None,
    "systems.py . --only simulation": None,
    "regression.py {data}/regression": "regression",
    "feynman.py {data}/feynman.csv": "feynman.csv",
    "systems.py {data} --only measured": "sysid",
    "classification.py {data}": "classification",
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="the data folder")
    data = parser.parse_args().data
    if data is not None and not data.is_dir():
        parser.error(f"{data} is not a folder")
    wanted = []
    for command, needed in COMPARISONS.items():
        if needed is None or (data is not None and (data / needed).exists()):
            wanted.append([word.format(data=data, here=HERE) for word in command.split()])
        else:
            print(f"Skipping {command.format(data='DATA')}: it needs DATA/{needed}")
    if data is None:
        print("To run those too: make bench DATA=FOLDER")
    failed = []
    for script, *arguments in wanted:
        title = " ".join([script, *arguments])
        print(f"\n## {title}\n", flush=True)
        if subprocess.call([sys.executable, HERE / script, *arguments]):
            failed.append(title)
    for title in failed:
        print(f"Failed: {title}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    raise SystemExit(main())
