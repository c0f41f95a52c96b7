import json
from pathlib import Path

from conftest import PROGRAM, ROOT, call, need, riskcurve

OUT = Path("it's $(touch pwned) here")
OPTIONS = ["--set", "run.replications=5e7", "--set", 'run.method="plain"', "--set", 'title="`touch pwned`"']

# Submits, requeues the first task once it is at work, and waits for the queue to empty.
SESSION = """
out=$1; shift
job=$("$@" --out "$out" --submit | grep -o '[0-9]*' | head -1)
until [ -s "$out/shard-1-of-3/riskcurve-work/progress.bin" ]; do sleep 0.01; done
scontrol requeue "${job}_1"
until squeue --noheader --jobs "${job}_1" --states PENDING | grep -q .; do sleep 0.1; done
scontrol update JobId="${job}_1" StartTime=now
while squeue --noheader | grep -q .; do sleep 0.2; done
"""


def test_an_array_with_a_requeued_task_merges_to_the_table_of_one_run(starter):
    need("slurmctld", "munged")
    submit = [PROGRAM, "slurm", starter, "--shards", 3, "--sbatch", "time=10", *OPTIONS]
    call(ROOT / "tests/system/with-slurm", "timeout", 300, "bash", "-ec", SESSION, "-", OUT, *submit)
    riskcurve("run", starter, "--out", "whole", "--table-only", *OPTIONS)
    assert (OUT / "risk.csv").read_bytes() == Path("whole/risk.csv").read_bytes()
    assert json.loads((OUT / "shard-1-of-3/run.json").read_text())["timing"]["reused"] > 0
    assert not list(Path().rglob("pwned"))
