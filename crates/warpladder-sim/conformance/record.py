"""Runs an exported conformance job on a GPU. See main.rs.

usage: record.py forms JOB OUT     writes every form's results to OUT/answers.gz
       record.py patterns JOB      only launches the patterns, for ncu to count
"""

import gzip
import sys
from pathlib import Path

import cupy  # type: ignore[import-not-found]

CASES = 1024
WARP = 32


def main(mode: str, job: Path, rest: list[str]) -> None:
    module = cupy.RawModule(path=str(job / f"{mode}.cubin"))
    output = cupy.zeros(4 * CASES, dtype="uint32")
    answers = bytearray()
    for line in (job / f"{mode}.txt").read_text().splitlines():
        kernel, operands = line.split()
        data = cupy.fromfile(job / operands, dtype="uint8")
        threads = CASES if mode == "forms" else WARP
        module.get_function(kernel)((1,), (threads,), (data, output))
        answers += output.get().tobytes()
    if mode == "forms":
        Path(rest[0], "answers.gz").write_bytes(gzip.compress(answers, 1))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
