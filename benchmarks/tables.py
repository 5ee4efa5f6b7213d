"""Reading and writing tables, against PyArrow with none of our checks, and against pandas."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import cuelearn as cl
from benchmarks.harness import best_time, corpus_words, report
from cuelearn.io.tables import read_blocks


def main():
    words = corpus_words()[:1_000_000]
    cues = {w: "_".join(f"#{w}#"[i : i + 3] for i in range(len(w))) for w in set(words)}
    events = pd.DataFrame({"cues": [cues[word] for word in words], "outcomes": words})
    rng = np.random.default_rng(0)
    trials = pd.DataFrame(rng.integers(0, 99, (200_000, 6))).add_prefix("i")
    trials = trials.join(pd.DataFrame(rng.random((200_000, 4))).add_prefix("x"))

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "events.tab.gz")
        cl.write_table(events, path)
        tabs = pyarrow.csv.ParseOptions(delimiter="\t")
        ours, table = best_time(lambda: pa.concat_tables(read_blocks(path, text=True)))
        peer, expected = best_time(lambda: pyarrow.csv.read_csv(path, parse_options=tabs))
        assert table.equals(expected)
        report("read 1,000,000 gzipped events (PyArrow)", ours, peer)

        path, other = Path(folder, "trials.csv"), Path(folder, "other.csv")
        for frame, repeats in [(trials, 2), (trials[:100], 50)]:
            ours, _ = best_time(lambda f=frame: cl.write_table(f, path), repeats)
            peer, _ = best_time(lambda f=frame: f.to_csv(other, index=False), repeats)
            assert pyarrow.csv.read_csv(path).equals(pyarrow.csv.read_csv(other))
            report(f"write {len(frame):,} × 10 as CSV (pandas)", ours, peer)
            ours, table = best_time(lambda: cl.read_table(path), repeats)
            peer, expected = best_time(lambda: pyarrow.csv.read_csv(path).to_pandas(), repeats)
            assert table.equals(expected)
            report(f"read {len(frame):,} × 10 as CSV (PyArrow)", ours, peer)


if __name__ == "__main__":
    main()
