"""How often `check` fails an unchanged study, and how often it fails a James–Stein constant that is 2% off."""

from common import print_table, riskcurve

STUDY = {
    "model": {"p": 6},
    "theta": {"norm": {"from": 0, "to": 9, "points": 10}},
    "estimator": {
        "mle": {"kind": "mle"},
        "js": {"kind": "james-stein"},
        "plus": {"kind": "james-stein", "positive_part": True},
        "pre-test": {"kind": "baranchik", "tau": "S * (S < 12.6)"},
        "hard": {"kind": "hard-threshold"},
    },
    "loss": {"squared": {"kind": "quadratic"}, "hellinger": {"kind": "divergence", "beta": 0.5}},
    "run": {"baseline": "mle", "measures": ["sure_bias"]},
}


def failures(stored, fresh, trials, **changes):
    count = 0
    for trial in range(trials):
        if trial == 0 or stored != "exact":
            table = riskcurve.run(STUDY, set={"run.method": stored, "run.seed": 2 * trial})
        count += not riskcurve.check(
            STUDY, table, set={"run.method": fresh, "run.seed": 2 * trial + 1, **changes}
        ).attrs["passed"]
    return f"{count} of {trials}"


if __name__ == "__main__":
    pairs = [("auto", "auto"), ("exact", "auto"), ("plain", "plain"), ("auto", "plain")]
    rows = [
        [
            f"`{a}`",
            f"`{b}`",
            failures(a, b, 2000 if a == b == "auto" else 500),
            failures(a, b, 100, **{"estimator.js.c": 4.08}),
        ]
        for a, b in pairs
    ]
    print_table(["Stored", "Rerun", "Fails when unchanged", "Fails with c 2% off"], rows)
