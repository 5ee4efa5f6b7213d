"""Made-up inputs of three sizes, unlike those that the kernels were tuned on."""

from functools import cached_property

import numpy as np
import pandas as pd

import cuelearn as cl
from cuelearn import category, conditioning, ldl, ndl, xsl

SIZES = {"tiny": 0.01, "usual": 1, "tenfold": 10}
COLUMNS = {"dimensions": ["a", "b", "c", "d", "e"], "label": "kind", "learner": "who"}
CUED = {"cues": "cues", "label": "kind", "learner": "who", "response": "answer"}
FEATURES = ["Lexeme", "Case"]
RAW_WORDS = {
    "columns": {"participant": "id", "words": "sound", "objects": ["left", "right"]}
    | {"word": "sound", "alternatives": ["left", "right"], "response": "pick"},
    "training_rows": {"phase": "learn"},
    "test_rows": {"phase": "test"},
}


def zipf(rng, n_types, size):
    weights = 1 / np.arange(1, n_types + 1)
    return rng.choice(n_types, size, p=weights / weights.sum())


def made_up_words(rng, n):
    syllables = np.array([c + v for c in "bdfgklmnprstvz" for v in "aeiouä"])
    return ["".join(rng.choice(syllables, rng.integers(2, 5))) for _ in range(n)]


class Inputs:
    """Each input is made on first use. Usual sizes are given, and grow with `scale`."""

    def __init__(self, size, folder):
        self.scale, self.folder = SIZES[size], folder / size
        self.folder.mkdir(exist_ok=True)

    def n(self, usual, least=2):
        return max(least, round(usual * self.scale))

    def file(self, name, write=None):
        path = self.folder / name
        if write and not path.exists():
            write(path)
        return path

    def table(self, name, make):
        return self.file(name, lambda path: cl.write_table(make(), path))

    def table_of(self, name, extension="csv"):
        """The file of the input of that name."""
        return self.table(f"{name}.{extension}", lambda: getattr(self, name))

    def folder_of(self, name, person):
        """The input of that name, in a file for each person."""

        def write(folder):
            folder.mkdir()
            for who, rows in getattr(self, name).groupby(person):
                rows.to_csv(folder / f"{who}.csv", index=False)

        return self.file(name, write)

    @cached_property
    def raw_words(self):
        """100 people, each with an order of their own: 60 trials of training, and 12 of test."""
        rng, n = np.random.default_rng(6), self.n(100)
        word = rng.permuted(np.tile(np.arange(12), (6 * n, 1)), axis=1).ravel()
        foil = (word + rng.integers(1, 12, len(word))) % 12
        pick = np.where(rng.random(len(word)) < 0.8, word, foil)
        labels = pd.DataFrame({"sound": word, "left": word, "right": foil, "pick": pick})
        phase = np.tile(["learn"] * 60 + ["test"] * 12, n)
        return ("w" + labels.astype(str)).assign(id=np.arange(n).repeat(72), phase=phase)

    @cached_property
    def word_files(self):
        """20 conditions of 60 trials, each with 30 people's choices for 25 words."""
        rng, n = np.random.default_rng(1), self.n(20, 5)
        cells = [" ".join(f"w{w}" for w in rng.choice(25, 3, replace=False)) for _ in range(n * 60)]
        training = {"condition": np.arange(n).repeat(60), "words": cells, "objects": cells}
        index = pd.MultiIndex.from_product([range(n), range(30), range(25)])
        test = index.to_frame(index=False, name=["condition", "participant", "word"])
        foil = (test["word"] + 1) % 25
        chosen = test["word"].where(rng.random(len(test)) < 0.8, foil)
        word, foil, chosen = ("w" + labels.astype(str) for labels in (test["word"], foil, chosen))
        test = test.assign(word=word, alternatives=word + " " + foil, response=chosen)
        test["participant"] += 30 * test["condition"]
        return self.table("a.csv", lambda: pd.DataFrame(training)), self.table(
            "b.csv", lambda: test
        )

    @cached_property
    def conditions(self):
        return xsl.read_conditions(*self.word_files)

    @cached_property
    def utterances(self):
        """5,000 utterances over 2,000 words and 200 objects."""
        rng, n, n_words = np.random.default_rng(2), self.n(5000), round(2000 * self.scale**0.5)
        words = zipf(rng, n_words, (n, 5))
        return words, words[:, :3] % (n_words // 10)

    @cached_property
    def corpus(self):
        return xsl.Condition(*self.utterances)

    @cached_property
    def learned(self):
        return xsl.run(xsl.Fazly(), self.corpus).fits[0].matrix

    @cached_property
    def frame(self):
        """40 learners of 400 trials, with five three-valued dimensions and three categories."""
        rng, n = np.random.default_rng(3), self.n(40)
        values = rng.integers(3, size=(30, 5))[rng.integers(30, size=400 * n)]
        frame = pd.DataFrame(np.array(["low", "mid", "top"])[values], columns=COLUMNS["dimensions"])
        kind = (values[:, 0] + (values[:, 1] > 1)) % 3
        answer = np.where(rng.random(len(kind)) < 0.8, kind, rng.integers(3, size=len(kind)))
        block = np.arange(400 * n) % 400 // 40
        return frame.assign(kind=kind, answer=answer, who=np.arange(n).repeat(400), block=block)

    @cached_property
    def trials(self):
        return category.Trials.from_frame(self.frame, **COLUMNS, response="answer")

    @cached_property
    def points(self):
        """40 learners of 400 trials on two continuous dimensions, so that no stimulus recurs."""
        rng, who = np.random.default_rng(7), self.frame["who"]
        x, y, noise = rng.random((3, len(who)))
        frame = pd.DataFrame({"x": x, "y": y, "kind": x > y, "answer": x + noise > y + 0.5})
        roles = {"learner": "who", "response": "answer", "continuous": ["x", "y"]}
        return category.Trials.from_frame(frame.assign(who=who), ["x", "y"], "kind", **roles)

    @cached_property
    def cue_frame(self):
        """40 learners of 150 trials, with two of nine cues and one of three outcomes."""
        rng, n = np.random.default_rng(8), self.n(40, 4)
        telling, other = rng.integers(3, size=150 * n), rng.integers(3, 9, 150 * n)
        knows = rng.random(150 * n) < np.minimum(np.arange(150 * n) % 150 / 40, 0.8)
        answer = np.where(knows, telling, rng.integers(3, size=150 * n))
        letters = np.array(list("ABCDEFGHI"), object)
        frame = pd.DataFrame({"cues": letters[telling] + "_" + letters[other], "kind": telling})
        who = np.arange(n).repeat(150)
        return frame.assign(answer=answer, who=who, age=np.where(who % 2, "old", "young"))

    @cached_property
    def cued(self):
        return category.Trials.from_frame(self.cue_frame, **CUED)

    @cached_property
    def posterior(self):
        model = conditioning.RescorlaWagner()
        return cl.fit_hierarchical(model, self.cued, covariates="age", lapse=0)

    @cached_property
    def evidence(self):
        """Of six models, for 60 people."""
        return pd.DataFrame(np.random.default_rng(9).normal(-200, 2, (self.n(60), 6)))

    @cached_property
    def grid(self):
        values = np.random.default_rng(0).random((self.n(5000), 3))
        return pd.DataFrame(values, columns=["true", "estimate", "z"])

    @cached_property
    def category_run(self):
        return category.run(category.Sustain(), self.trials, regressors=True)

    @cached_property
    def slp(self):
        tr = pd.get_dummies(self.frame[[*COLUMNS["dimensions"], "kind"]].astype(str))
        st = {"r": 5, "beta": 2, "d": 9, "eta": 0.1, "tau": 0, "colskip": 1, "w": None}
        st |= {"cluster": None, "lambda": [1] * 5, "dims": [3] * 5}
        return st, np.column_stack([np.arange(len(tr)) % 400 == 0, tr]).astype(float)

    @cached_property
    def tokens(self):
        """100,000 running words over 4,000 made-up ones."""
        rng, n_types = np.random.default_rng(4), round(4000 * self.scale**0.5)
        types = made_up_words(rng, n_types)
        return np.array(types)[zipf(rng, n_types, self.n(100_000))].tolist()

    @cached_property
    def text(self):
        return self.file("text.txt", lambda path: path.write_text(" ".join(self.tokens), "utf-8"))

    @cached_property
    def event_file(self):
        return self.file(
            "e.tab.gz", lambda path: ndl.write_events(ndl.text_to_events(self.text), path)
        )

    @cached_property
    def events(self):
        return ndl.read_events(self.event_file)

    @cached_property
    def probe(self):
        """2,000 events."""
        words = self.tokens[: self.n(2000)]
        return pd.DataFrame({"Cues": ndl.ortho_coding(words, 3), "Outcomes": words})

    @cached_property
    def word_list(self):
        """2,000 trials of 10 people."""
        words = self.tokens[: self.n(2000)]
        return pd.DataFrame({"Word": words, "Who": np.arange(len(words)) // 200})

    @cached_property
    def vectors(self):
        labels = self.events.outcome_labels
        return pd.DataFrame(np.random.default_rng(5).normal(size=(len(labels), 50)), labels)

    @cached_property
    def weights(self):
        return ndl.learn(self.events, alpha=0.1)

    def stored(self, name):
        return self.file(name, lambda path: cl.save(self.weights, path))

    @cached_property
    def paradigms(self):
        """2,000 forms: 250 stems with eight endings."""
        stems = made_up_words(np.random.default_rng(10), self.n(250, 5))
        cases = [stems, ["", "n", "s", "lle", "ssa", "sta", "ksi", "t"]]
        table = pd.MultiIndex.from_product(cases, names=FEATURES).unique().to_frame(index=False)
        return table.assign(Word=table["Lexeme"] + table["Case"])

    @cached_property
    def meanings(self):
        return ldl.simulate_meanings(self.paradigms, FEATURES)

    @cached_property
    def vector_file(self):
        frame = pd.DataFrame(self.meanings.values, self.paradigms["Word"]).round(4)
        frame = frame[~frame.index.duplicated()]
        return self.file("words.vec", lambda path: frame.to_csv(path, sep=" ", header=False))

    @cached_property
    def lexicon(self):
        return ldl.estimate(self.paradigms, self.meanings)

    @cached_property
    def lexicon_file(self):
        return self.file("lexicon.npz", self.lexicon.save)
