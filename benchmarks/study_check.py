"""How often predict, decide, the gate and a table of methods are right, in simulated studies.

    python benchmarks/study_check.py [--studies 2000] [--seed 1] [predict decide gate table]

The studies follow test/support/studies.py, and are drawn all at once as arrays. The product's own
array functions judge them. The first few of each row also go through the public function as
episodes, which must give the same answer. The methods were tuned on seeds 100 and up.
"""

import argparse
import sys
from itertools import combinations
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))

from navmetrics_ros.analysis.broken_routes import p_of_broken
from navmetrics_ros.analysis.checks import Verdict
from navmetrics_ros.analysis.decision import decide, first_crossing
from navmetrics_ros.analysis.gaps import paired_interval
from navmetrics_ros.analysis.gate import gate
from navmetrics_ros.analysis.prediction import adjusted, predict, regression
from navmetrics_ros.analysis.ranking import corrected_alpha, rank
from navmetrics_ros.analysis.regression import GATED, Margins, levels
from navmetrics_ros.analysis.significance import p_of_differences
from navmetrics_ros.core.measures import MAIN, SPL, SR, find_measure
from navmetrics_ros.trials.sampling import stratified
from support.studies import Correlation, Robot, draw, episodes_of

SHARES = 0.0, 0.3, 0.6, 0.85
MODELS = [Correlation(*each) for each in ((0.3, 0.1), (0, 0), (0.6, 0), (0.85, 0), (0.2, 0.4))]
AS_EPISODES = 3
BATCH = 250


def batches(rng, robots, studies, **design):
    """`draw`, a few hundred studies at a time, to spare memory."""
    for first in range(0, studies, BATCH):
        yield first, draw(rng, robots, studies=min(BATCH, studies - first), **design)


def route_means(values):
    """By study and route, over the trials that have a value. NaN where none has."""
    count = np.isfinite(values).sum(axis=-1)
    return np.nansum(values, axis=-1) / np.where(count, count, np.nan)


def width_alone(trials, sr=0.7):
    """The expected width of SR's interval from this many real trials alone."""
    from scipy.stats import binom

    outcomes = (np.arange(trials) < k for k in range(trials + 1))
    widths = [np.ptp(adjusted(y.astype(float), 0.0, 1.0, trials, SR)[1]) for y in outcomes]
    return binom.pmf(range(trials + 1), trials, sr) @ widths


def check_predict(rng, studies):
    print("predict: 300 routes x 10 simulated trials, and 30 real trials at SR 0.7")
    print("share  sim SR  routes   covers SR   SPL   width / alone   as narrow as")
    counts = np.arange(20, 90)
    widths, real = [width_alone(count) for count in counts], Robot(0.7)
    for share in SHARES:
        for sim_sr in (0.8, 0.98, 0.3):
            found = {"random": [], "--from": []}
            design = {"routes": 300, "trials": (10, 1), "correlation": Correlation(share, 0)}
            for first, runs in batches(rng, (Robot(sim_sr), real), studies, **design):
                sim, driven = ({m: run[m.key].mean(axis=-1) for m in (SR, SPL)} for run in runs)
                for study in range(len(sim[SR])):
                    seed, score = int(rng.integers(2**32)), sim[SR][study] + sim[SPL][study]
                    for how, rows in (
                        ("random", range(30)),
                        ("--from", stratified(score, 30, seed)),
                    ):
                        found[how].append(
                            [_predicted(sim[m][study], driven[m][study], rows, m) for m in sim]
                        )
                    if first + study < 1:
                        kept = np.isin(np.arange(300), rows)[:, None]
                        whole = predict(
                            episodes_of(runs[0], 0, "a"), episodes_of(runs[1], 0, "b", kept)
                        )
                        assert np.allclose([whole[m.key].interval for m in sim], found[how][-1])
            for how, intervals in found.items():
                low, high = np.transpose(intervals, (2, 0, 1))
                truth = [real.truth()[m.key] for m in (SR, SPL)]
                covers, width = (
                    ((low <= truth) & (truth <= high)).mean(axis=0),
                    (high - low)[:, 0].mean(),
                )
                print(
                    f"{share:5}{sim_sr:8}  {how}{covers[0]:12.1%}{covers[1]:7.1%}"
                    f"{width / width_alone(30):15.3f}"
                    f"{np.interp(width, widths[::-1], counts[::-1]):15.1f}",
                    flush=True,
                )


def _predicted(every, real, rows, measure):
    x, y = every[list(rows)], real[list(rows)]
    return adjusted(y, *regression(every, x, y), len(y), measure)[1]


def check_decide(rng, studies):
    print("decide: a budget of 100 pairs. False winners are at the worst of SR 0.5, 0.7 and 0.9")
    print("share  SR 0.7 to 0.9: pairs  right   false winners: SR    SPL  duration")
    measures = [find_measure(key, ()) for key in ("sr", "spl", "duration_s")]
    for share in SHARES:
        design = {
            "studies": studies,
            "routes": 100,
            "trials": 1,
            "correlation": Correlation(share, 0),
        }
        a, b = draw(rng, (Robot(0.7), Robot(0.9)), **design)
        winners, pairs = first_crossing(a["sr"][..., 0], b["sr"][..., 0], SR, 100)
        for study in range(AS_EPISODES):
            whole = decide(episodes_of(a, study, "a"), episodes_of(b, study, "b"), budget=100)
            assert (whole.winner, whole.trials) == ([None, "b", "a"][winners[study]], pairs[study])
        equal = [draw(rng, [Robot(sr)] * 2, **design) for sr in (0.5, 0.7, 0.9)]
        false = [
            max(
                np.mean(first_crossing(x[m.key][..., 0], y[m.key][..., 0], m, 100)[0] != 0)
                for x, y in equal
            )
            for m in measures
        ]
        print(
            f"{share:5}{pairs.mean():22.1f}{np.mean(winners == 1):7.1%}"
            f"{false[0]:20.1%}{false[1]:7.1%}{false[2]:10.1%}"
        )


def gate_fails(before, now):
    """For each study, whether any of the default checks fails."""
    of_sr, of_others = levels(GATED)
    trials = before["sr"].shape[-1]
    successes = np.stack([run["sr"].sum(axis=-1).astype(int) for run in (before, now)], axis=-1)
    fails = np.array(
        [
            p_of_broken([(a, trials, b, trials) for a, b in x]) <= of_others
            for x in successes.tolist()
        ]
    )
    for measure in GATED:
        means = route_means(before[measure.key]), route_means(now[measure.key])
        for study, (a, b) in enumerate(zip(*means, strict=True)):
            both = np.isfinite(a + b)
            losses = measure.sign * (a - b)[both]
            if losses.mean() > Margins().of(measure, a[both].mean()):
                fails[study] |= p_of_differences(losses) <= (of_sr if measure is SR else of_others)
    for study in range(AS_EPISODES):
        whole = gate(episodes_of(now, study, "b"), baseline=episodes_of(before, study, "a"))
        assert any(check.verdict is Verdict.FAILED for check in whole.checks) == fails[study]
    return fails


def with_two_broken(before, now):
    """The run, with every trial failed on two routes where the baseline had no failure."""
    clean = before["sr"].all(axis=-1)
    broken = (clean & (clean.cumsum(axis=-1) <= 2))[..., None]
    failure = {"sr": 0.0, "spl": 0.0, "ne_m": 1.7, "duration_reached_s": np.nan}
    return now | {key: np.where(broken, value, now[key]) for key, value in failure.items()}


def check_gate(rng, studies):
    print("gate: 30 routes at SR 0.9")
    print("route  in run  false alarms: 3 trials  5 trials   catches: two routes  3 times slower")
    for model in MODELS:
        design = {"studies": studies, "correlation": model}
        few = gate_fails(*draw(rng, [Robot()] * 2, trials=3, **design))
        before, again, slow = draw(
            rng, (Robot(), Robot(), Robot(duration_s=90)), trials=5, **design
        )
        found = [
            gate_fails(before, x).mean() for x in (again, with_two_broken(before, again), slow)
        ]
        print(
            f"{model.route:5}{model.route_in_run:8}{few.mean():24.1%}{found[0]:10.1%}{found[1]:22.1%}{found[2]:16.1%}",
            flush=True,
        )


def check_table(rng, studies):
    print("table: five equal methods at SR 0.8, 30 routes, the main measures")
    print("route  in run  marks a difference: 1 trial  3 trials")
    for model in MODELS:
        design = {"studies": studies, "correlation": model}
        found = [marks(draw(rng, [Robot(0.8)] * 5, trials=n, **design)).mean() for n in (1, 3)]
        print(f"{model.route:5}{model.route_in_run:8}{found[0]:29.1%}{found[1]:10.1%}", flush=True)


def marks(runs):
    """For each study, whether the table marks any difference."""
    from scipy.stats import t

    pairs = list(combinations(range(len(runs)), 2))
    alpha, marked = corrected_alpha(len(pairs) * len(MAIN)), np.zeros(len(runs[0]["sr"]), bool)
    for measure in MAIN:
        means = np.array([route_means(run[measure.key]) for run in runs])
        own, common = np.isfinite(means).sum(axis=-1), np.isfinite(means).all(axis=0)
        means[:, ~common & (2 * common.sum(axis=-1) >= own.max(axis=0))[:, None]] = np.nan
        for i, j in pairs:
            gaps = means[j] - means[i]
            count, gap = np.isfinite(gaps).sum(axis=-1), np.nanmean(gaps, axis=-1)
            error = np.nanstd(gaps, axis=-1, ddof=1) / np.sqrt(count)
            # No interval is narrower than Student's, so only these can be marked.
            for study in np.flatnonzero(np.abs(gap) > error * t.isf(alpha / 2, count - 1)):
                a, b = means[[i, j], study][:, np.isfinite(gaps[study])]
                episodes = runs[0]["sr"][0].size
                low, high = paired_interval(a, b, gap[study], episodes, measure, alpha)
                marked[study] |= low > 0 or high < 0
    for study in (*range(AS_EPISODES), *np.flatnonzero(marked)[:AS_EPISODES]):
        whole = rank({str(n): episodes_of(run, study, str(n)) for n, run in enumerate(runs)})
        assert (
            any(x.excludes_zero for d in whole.differences for x in d.gap.values()) == marked[study]
        )
    return marked


def main():
    checks = {
        "predict": check_predict,
        "decide": check_decide,
        "gate": check_gate,
        "table": check_table,
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checks", nargs="*", default=list(checks))
    parser.add_argument("--studies", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for number, (name, check) in enumerate(checks.items()):
        if name in options.checks:
            check(np.random.default_rng([options.seed, number]), options.studies)
            print()


if __name__ == "__main__":
    main()
