"""JudiLing as a peer.

JUDILING names a copy of its source, and JULIA the interpreter if that is not on the path. Only its
numeric files are loaded, with stand-ins for the two types that they take from other packages.
"""

import json
import os
import shutil
import subprocess

from cuelearn.core.tasks import n_threads

_PRELUDE = """
module JudiLing
using LinearAlgebra, Random, SparseArrays, Statistics
const SuiteSparse = SparseArrays
struct DataFrame
    words::Vector{String}
end
Base.size(data::DataFrame, _) = length(data.words)
Base.getindex(data::DataFrame, rows, _) = data.words[rows]
const Queue = Vector
const enqueue! = push!
const dequeue! = popfirst!
for name in split("utils wh make_cue_matrix cholesky make_yt_matrix find_path eval")
    include(joinpath(ENV["JUDILING"], "src", name * ".jl"))
end
end
using LinearAlgebra
BLAS.set_num_threads(Threads.nthreads())
function timed(f)
    GC.gc()
    start = time()
    result = f()
    time() - start, result
end
emit(; values...) = println("\\n{", join(["\\"$k\\": $(repr(v))" for (k, v) in values], ", "), "}")
"""


def run_judiling(script, *arguments):
    """What `script` passes to `emit(...)`, or None if the peer is absent.

    The script sees `ARGS` and `timed(f) -> (seconds, result)`, and has as many threads as we do.
    """
    julia = shutil.which(os.environ.get("JULIA", "julia"))
    if not (julia and os.environ.get("JUDILING")):
        print("JudiLing is not run. Set JUDILING to a copy of its source, and JULIA to Julia.")
        return None
    command = [julia, f"--threads={n_threads()}", "-e", _PRELUDE + script, *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])
