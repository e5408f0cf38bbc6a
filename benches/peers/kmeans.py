"""One Lloyd step in PyTorch, timed as the benchmark times its own variants.

It prints its version, and then serves requests on standard input. A request is a line
`TYPE N D K` and the bytes of the points, of which the first K are the centers. The answer is a
line with the median milliseconds, the bytes of N int32 labels and those of the moved centers.
"""

import statistics
import sys

import torch

WARM_UPS = 3
REPEATS = 15


def step(
    points: torch.Tensor, centers: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    scores = torch.addmm(centers.square().sum(1), points, centers.T, alpha=-2)
    labels = scores.argmin(1)
    sums = torch.zeros_like(centers).index_add_(0, labels, points)
    counts = torch.bincount(labels, minlength=len(centers))
    return labels, sums / counts.unsqueeze(1)


def serve(dtype: torch.dtype, n: int, d: int, k: int) -> None:
    received = bytearray(sys.stdin.buffer.read(n * d * dtype.itemsize))
    points = torch.frombuffer(received, dtype=dtype).view(n, d).cuda()
    centers = points[:k].clone()

    times = []
    for _ in range(WARM_UPS + REPEATS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda.synchronize()
        start.record()
        labels, moved = step(points, centers)
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end))

    print(statistics.median(times[WARM_UPS:]), flush=True)
    for result in (labels.int(), moved):
        sys.stdout.buffer.write(result.cpu().numpy().tobytes())
    sys.stdout.buffer.flush()


def main() -> None:
    if not torch.cuda.is_available():
        return
    torch.backends.cuda.matmul.allow_tf32 = False
    print(torch.__version__, flush=True)
    while line := sys.stdin.buffer.readline():
        name, *sizes = line.decode().split()
        serve({"f32": torch.float32, "f64": torch.float64}[name], *map(int, sizes))
        torch.cuda.empty_cache()


if __name__ == "__main__":
    main()
