"""How often compare's intervals cover the truth, and how often the gate is right.

    python benchmarks/statistics_check.py [--studies 1000] [--seed 1]

Each study is 30 routes x 3 trials on each side, drawn afresh from the model that
test/support/studies.py describes, and goes through the product's own `compare` and `gate`. The
first side has SR 0.9 and 0.3 collisions an episode. The second has SR 0.7 and 0.6 collisions for
the intervals, SR 0.7 alone for the gate's catches, and no change for its false alarms.

The first row is the model that the methods were chosen on: 30% of an episode's difficulty belongs
to its route, and 10% to its route in that run. The other rows were not tuned on. Over 1,000 studies
a true 95% is measured as 93.6 to 96.4%, 19 times in 20.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))

from navmetrics_ros.analysis.comparison import compare
from navmetrics_ros.analysis.gate import gate
from navmetrics_ros.core.measures import MAIN
from support.studies import Correlation, Robot, simulate

BEFORE, FALLEN, OTHER = Robot(0.9, 0.3), Robot(0.7, 0.3), Robot(0.7, 0.6)
MODELS = {
    "route 30%, in run 10%": {"correlation": Correlation(0.3, 0.1)},
    "the same, 10% missing": {"correlation": Correlation(0.3, 0.1), "missing": 0.1},
    "independent repeats": {"correlation": Correlation(0.0, 0.0)},
    "route 60%, in run 0%": {"correlation": Correlation(0.6, 0.0)},
    "route 20%, in run 40%": {"correlation": Correlation(0.2, 0.4)},
}


def one_study(rng, model):
    """What went right: each interval that covers its truth, a catch, and a false alarm."""
    before, again, fallen, other = simulate(rng, (BEFORE, BEFORE, FALLEN, OTHER), **model)
    found, a, b = compare(before, other).overall, BEFORE.truth(), OTHER.truth()
    truths = {"a": a, "b": b, "gap": {key: b[key] - a[key] for key in a}}
    outcome = {
        (part, key): each.low <= truth[key] <= each.high
        for part, truth in truths.items()
        for key, each in getattr(found, part).items()
    }
    outcome["alarms"] = gate(again, baseline=before).exit_code != 0
    outcome["catches"] = gate(fallen, baseline=before).exit_code == 1
    return outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    names = "".join(f"{measure.name[:5]:>7}" for measure in MAIN)
    print(f"{'% of studies':<24}{'covers':<8}{names}  false alarms  catches")
    for number, (name, model) in enumerate(MODELS.items()):
        rng, counts = np.random.default_rng([options.seed, number]), Counter()
        for _ in range(options.studies):
            counts.update(key for key, held in one_study(rng, model).items() if held)
        share = {key: 100 * count / options.studies for key, count in counts.items()}
        verdicts = f"{share.get('alarms', 0):14.1f}{share.get('catches', 0):9.1f}"
        for part, title in (("gap", "gap"), ("a", "SR 0.9"), ("b", "SR 0.7")):
            covers = "".join(f"{share.get((part, m.key), 0):7.1f}" for m in MAIN)
            print(f"{name:<24}{title:<8}{covers}{verdicts}", flush=True)
            name = verdicts = ""


if __name__ == "__main__":
    main()
