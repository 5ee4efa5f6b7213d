"""Linear discriminative learning, against JudiLing, and on a large lexicon.

python -m benchmarks.ldl [judiling] [large]
"""

import collections
import copy
import resource
import sys
import time

import numpy as np
import pandas as pd

from benchmarks.harness import best_time, corpus_words, report
from benchmarks.judiling_peer import run_judiling
from benchmarks.pyndl_peer import scratch
from cuelearn import ldl

ENDINGS = ["a", "ae", "am", "arum", "is", "as", "o", "um", "orum", "os", "ibus", "es"]
THRESHOLD, ETA, N_TRIALS = 0.05, 0.01, 1000

_SCRIPT = """
function run(words, S, trials, threshold, eta)
    data = JudiLing.DataFrame(words)
    mappings, (cues, F, G) = timed() do
        cues = JudiLing.make_cue_matrix(data, grams=3)
        cues, JudiLing.make_transform_matrix(cues.C, S), JudiLing.make_transform_matrix(S, cues.C)
    end
    comprehension, understood = timed(() -> JudiLing.eval_SC(cues.C * F, S, data, :Words, digits=9))
    production, paths = timed() do
        JudiLing.learn_paths(data, cues, S, F, S * G, threshold=threshold, verbose=false)
    end
    X, Y, W = cues.C[trials, :], S[trials, :], Matrix(F)
    learning, _ = timed(() -> JudiLing.wh_learn(X[1:end-1, :], Y[1:end-1, :], eta=eta, weights=W))
    spell(path) = JudiLing.translate(path.ngrams_ind, cues.i2f, 3, false, nothing, "#", "")
    produced = String[isempty(found) ? "" : spell(found[1]) for found in paths]
    last = JudiLing.cor(vec(X[end:end, :] * W), Y[end, :])
    (; mappings, comprehension, production, learning, understood, produced, last)
end
words, trials = readlines(ARGS[1]), parse.(Int, readlines(ARGS[3]))
S = permutedims(reshape(reinterpret(Float64, read(ARGS[2])), :, length(words)))
threshold, eta = parse.(Float64, ARGS[4:5])
run(words[1:1200], S[1:1200, :], 1:10, threshold, eta)  # to compile
emit(; run(words, S, trials, threshold, eta)...)
"""


def paradigms(n_forms):
    """The corpus's most frequent words of four letters or more, each with twelve endings."""
    counts = collections.Counter(word for word in corpus_words() if len(word) >= 4)
    stems = [stem for stem, _ in counts.most_common(-(-n_forms // len(ENDINGS)))]
    rows = [(stem + ending, stem, ending) for stem in stems for ending in ENDINGS]
    return pd.DataFrame(rows[:n_forms], columns=["Word", "Stem", "Ending"])


def judiling():
    table = paradigms(12_000)
    S = ldl.simulate_meanings(table, ["Stem", "Ending"], 1000).to_numpy()
    # The last trial only shows what the others have taught.
    trials = np.random.default_rng(0).integers(len(table), size=N_TRIALS + 1)
    files = [scratch(name) for name in ("words.txt", "meanings.bin", "trials.txt")]
    files[0].write_text("\n".join(table["Word"]))
    S.tofile(files[1])
    np.savetxt(files[2], trials + 1, "%d")
    peer = run_judiling(_SCRIPT, *files, THRESHOLD, ETA) or {}

    def whole():
        made = ldl.estimate(table, S)
        return ldl.accuracy(made.comprehend()), ldl.accuracy(made.produce(threshold=THRESHOLD))

    mappings, lexicon = best_time(lambda: ldl.estimate(table, S))
    comprehension, understood = best_time(lexicon.comprehend)
    # A lexicon keeps what its first search prepares, so each search gets a copy that has made none.
    production, produced = best_time(lambda: copy.copy(lexicon).produce(threshold=THRESHOLD))
    shown = table.iloc[trials], S[trials]
    learning, trace = best_time(lambda: lexicon.trace(*shown, ETA, columns="target_correlation"))
    if peer:
        assert produced["produced"].fillna("").tolist() == peer["produced"]
        assert abs(understood["correct"].mean() - peer["understood"]) < 1e-8
        assert abs(trace["target_correlation"].iloc[-1] - peer["last"]) < 1e-8
        peer["whole"] = peer["mappings"] + peer["comprehension"] + peer["production"]
    right = [f"({result['correct'].mean():.3f} right)" for result in (understood, produced)]
    report("both mappings, 12,000 forms in 1,000 dimensions", mappings, peer.get("mappings"))
    report(f"comprehension {right[0]}", comprehension, peer.get("comprehension"), 2.5)
    report(f"production {right[1]}", production, peer.get("production"), 30)
    report("from the table to both accuracies", best_time(whole, 3)[0], peer.get("whole"), 10)
    report("1,000 trials of learning F", learning, peer.get("learning"), 200)
    everything = best_time(lambda: lexicon.trace(*shown, ETA, eta_production=1e-6))[0]
    report("1,000 trials of learning F and G, with all measures", everything)


def large():
    def timed(work, function):
        start = time.perf_counter()
        result = function()
        report(f"{work}, 100,000 forms in 300 dimensions", time.perf_counter() - start)
        return result

    table = paradigms(100_000)
    corpus_words.cache_clear()
    meanings = timed("simulate", lambda: ldl.simulate_meanings(table, ["Stem", "Ending"], 300))
    lexicon = timed("estimate", lambda: ldl.estimate(table, meanings))
    timed("comprehend", lexicon.comprehend)
    timed("produce", lambda: lexicon.produce(threshold=THRESHOLD))
    timed("measure", lexicon.measures)
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    print(
        f"| peak memory, with {lexicon.comprehension.shape[0]:,} cues | {peak:.2f} GB | | | 3 GB |"
    )


ROWS = {row.__name__: row for row in (large, judiling)}  # large first, for its own peak of memory

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(ROWS):
        raise SystemExit(f"The rows are {', '.join(ROWS)}.")
    for name in sys.argv[1:] or ROWS:
        ROWS[name]()
