"""A host that has too little memory."""

import os
import subprocess
import sys

# It gives each call more and more room, until that is enough. The least that a call needs is
# over a megabyte, since a smaller piece may fit in a gap of the heap.
PROGRAM = """
import resource, numpy as np, warpladder as wl
x = np.arange(2**18) % 999
KMeans, narrow, offsets = wl.KMeans, x.astype("int8"), np.arange(len(x))
points = x.astype("float32").reshape(-1, 2)
_, most = resource.getrlimit(resource.RLIMIT_AS)
for call in [
    lambda: wl.sort(x, device="cpu"),
    lambda: wl.sort(narrow, device="cpu"),
    lambda: wl.argsort(x, device="cpu"),
    lambda: wl.top_k(x, 9, device="cpu"),
    lambda: wl.unique(x, device="cpu"),
    lambda: wl.argmax(x[:, None], 1, device="cpu"),
    lambda: wl.cumsum(narrow, device="cpu"),
    lambda: wl.segment_sum(x, offsets, device="cpu"),
    lambda: KMeans(2, max_iter=2, device="cpu").fit(points),
]:
    call()
    refusals = []
    for room in range(1 << 18, 1 << 27, 1 << 19):
        with open("/proc/self/statm") as pages:
            used = int(pages.read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + room, most))
        try:
            call()
            break
        except MemoryError as error:
            refusals.append(error.args)
        finally:
            resource.setrlimit(resource.RLIMIT_AS, (most, most))
    assert room < 1 << 26 and "plain loops" in str(refusals), (call.__code__, refusals)
"""


def test_the_plain_loops_raise_if_the_host_has_too_little():
    # So glibc gives large pieces back at once.
    variables = os.environ | {"MALLOC_MMAP_THRESHOLD_": "65536"}
    subprocess.run([sys.executable, "-c", PROGRAM], env=variables, check=True)
