"""The public data sets: where each comes from, and whom to credit."""

from typing import Literal, NamedTuple


class Source(NamedTuple):
    """A package, at one commit of its GitHub repository."""

    package: str
    repository: str
    commit: str
    licence: str


class Dataset(NamedTuple):
    """A public data set. `source` has its package, repository, commit and licence."""

    file: str
    source: Source
    folder: str | None  # in the repository; None for a file that is derived
    kind: Literal["table", "events", "conditions", "order", "objects"]
    description: str
    credit: str
    sha256: str

    @property
    def name(self) -> str:
        return self.file.partition(".")[0]

    @property
    def licence(self) -> str:
        return self.source.licence

    def __repr__(self) -> str:
        return (
            f"{self.name}: {self.description}\n"
            f"Credit: {self.credit}\n"
            f"Licence: {self.licence}, from {self.source.package} ({self.source.repository})"
        )


_NDL = Source("ndl", "cran/ndl", "52291ac2f05d4591d139240501c87b888093892b", "GPL-3.0-only")
_CATLEARN = Source(
    "catlearn", "cran/catlearn", "3a6bc36d74c0894f2059e3f1854ce6c7de82b899", "GPL-2.0-or-later"
)
_XSLMODELS = Source(
    "XSLmodels",
    "kachergis/XSLmodels",
    "79f7fdbdc3786fdfd6cc5ff36d87098cf4bd9e1d",
    "GPL-3.0-or-later",
)
_PYNDL = Source("pyndl", "quantling/pyndl", "60b1d6b7c3ff99dcd90bc1ed2a81011f7f4c9b56", "MIT")
_JUDILING = Source(
    "JudiLing", "quantling/JudiLing.jl", "db043d30fbe33a031e12d76d1585a09975e873c6", "MIT"
)
_LANGUAGER = Source(
    "languageR", "cran/languageR", "4679371a7ff4db2320cfd4431517aac04e8da5f7", "GPL-2.0-or-later"
)

_ALL = [
    Dataset(
        "danks.rda",
        _NDL,
        "data",
        "table",
        "Eight events: two liquids, and whether plants flower",
        "Danks (2003), after Spellman (1996)",
        "08df4d3fa064472ef0d93b7997f318cdbc46157bce9cd02f4eb49573ee5507e5",
    ),
    Dataset(
        "plurals.rda",
        _NDL,
        "data",
        "table",
        "Ten English singulars and plurals, with frequencies",
        "Baayen, Milin, Filipović Đurđević, Hendrix and Marelli (2011)",
        "dcd2ada9f6f47fef42d9932e9762e8ce55fd08722713378d10088fb651c72c62",
    ),
    Dataset(
        "serbian.rda",
        _NDL,
        "data",
        "table",
        "3,240 Serbian noun forms, with case, number and frequency",
        "Baayen, Milin, Filipović Đurđević, Hendrix and Marelli (2011)",
        "149d210efc227a8056db8c6020fd73e822b30c060f0a96045d1eefdf815b1261",
    ),
    Dataset(
        "serbianLex.rda",
        _NDL,
        "data",
        "table",
        "Lexical decision times for 1,187 Serbian primes and targets",
        "Baayen, Milin, Filipović Đurđević, Hendrix and Marelli (2011)",
        "2ea5bfce0e5457269f0380f257fd42eead5feb43be45478ba7f98c970923db55",
    ),
    Dataset(
        "dative.rda",
        _NDL,
        "data",
        "table",
        "3,263 English datives, with their predictors",
        "Bresnan, Cueni, Nikitina and Baayen (2007)",
        "3dd3ebf2185b1d95d356c818fa31d93ae20f874ef05ad0e4ea93f6594952ad2b",
    ),
    Dataset(
        "think.rda",
        _NDL,
        "data",
        "table",
        "3,404 uses of four Finnish verbs for thinking, with their contexts",
        "Arppe (2008)",
        "342b1d06eb2a04074d30eeec8ac9b9a6e242e435b6f72d32c4e5ff7028c6776f",
    ),
    Dataset(
        "lexample.rda",
        _NDL,
        "data",
        "table",
        "A lexicon of ten English words, with frequencies and meanings",
        "Baayen, Milin, Filipović Đurđević, Hendrix and Marelli (2011)",
        "357fac2f1f72a2aca885a844636e8d26b40b5717b20c6112f236eb9897a52438",
    ),
    Dataset(
        "numbers.rda",
        _NDL,
        "data",
        "table",
        "15 events in which sets of objects are named by their number",
        "Ramscar, Dye, Popick and O'Donnell-McCarthy (2011)",
        "f789291b7f12d06a053d3b57220d2545354f66d8e5b7c01a814d330f26ad18bc",
    ),
    Dataset(
        "nosof94.RData",
        _CATLEARN,
        "data",
        "table",
        "People's errors by block on the six Shepard problems",
        "Nosofsky, Gluck, Palmeri, McKinley and Glauthier (1994)",
        "4c9959b80d0311b5db13942665948a34ce5eee6559eb4ca8e5b66c10462670a0",
    ),
    Dataset(
        "nosof88.RData",
        _CATLEARN,
        "data",
        "table",
        "People's choices for 12 colours shown at unequal frequencies",
        "Nosofsky (1988)",
        "cf3fd9801a30863c9aaf444045f1a6b6afe7a42c381b7604a452658a621fafdd",
    ),
    Dataset(
        "krus96.RData",
        _CATLEARN,
        "data",
        "table",
        "People's diagnoses of nine test items, which show the inverse base-rate effect",
        "Kruschke (1996)",
        "b3b9b9e8e2d74957e2552bb966162604f829df2a8a575eaab50dbbfe10532d89",
    ),
    Dataset(
        "shin92.RData",
        _CATLEARN,
        "data",
        "table",
        "People's choices for old and new dot patterns, from categories of 3 and of 10",
        "Shin and Nosofsky (1992)",
        "918031aedd976d13564110c85e06c1a694f59082aff8fb6a9bac83a23223d70c",
    ),
    Dataset(
        "test_slpSUSTAIN.RData",
        _CATLEARN,
        "tests/data",
        "objects",
        "The inputs and results of catlearn's tests of SUSTAIN",
        "The authors of catlearn",
        "388a6d85e4a1cfcc746ac7c0d385275e6fde8717817bc5d874dcd023eb758b91",
    ),
    Dataset(
        "shj_600_learners.csv.gz",
        _CATLEARN,
        None,
        "table",
        "catlearn's trials and SUSTAIN's choices for 600 learners of the Shepard problems",
        "Made with catlearn's nosof94train and slpSUSTAIN",
        "0903c22e6202721c51d527c4c36a1f10c7a2e85477c484b694b74ee3c419aa1b",
    ),
    Dataset(
        "xsl_datasets.rda",
        _XSLMODELS,
        "data",
        "conditions",
        "53 word-learning conditions, with people's accuracy",
        "Several laboratories; collected by George Kachergis and colleagues",
        "9659e803c803b2fe009e51da272f2457e3f01a80b3e2b3cad57d974aef780eda",
    ),
    Dataset(
        "orig_4x4.txt",
        _XSLMODELS,
        "data-raw/orders",
        "order",
        "A trial order with four of 18 words on each trial",
        "The authors of XSLmodels",
        "86a1499043eaaa82b813412e07023bbb9d3dbfdd2e42440cd71c8972580d7e5a",
    ),
    Dataset(
        "filt3E_6L.txt",
        _XSLMODELS,
        "data-raw/orders",
        "order",
        "A trial order with two words on each trial",
        "The authors of XSLmodels",
        "204f7c03879cc4149873a0097284f2579b43c2fe4c595ea9d549611f8d6ed071",
    ),
    Dataset(
        "event_file_simple.tab.gz",
        _PYNDL,
        "tests/resources",
        "events",
        "A tiny event file",
        "The authors of pyndl",
        "64b37fdcaa20ea1df4becad6c315538607acab1b2a16c464fee9b38e58e6ad12",
    ),
    Dataset(
        "event_file_multiple_cues.tab.gz",
        _PYNDL,
        "tests/resources",
        "events",
        "A tiny event file with a cue twice in one event",
        "The authors of pyndl",
        "df26461d8c0b5300a50712e5a624f2cae5b1e636f66f59761e4c5071c5acc6a6",
    ),
    Dataset(
        "event_file_trigrams_to_word.tab.gz",
        _PYNDL,
        "tests/resources",
        "events",
        "Events with trigrams as cues and words as outcomes",
        "The authors of pyndl",
        "bb8b05b290806cb264f0710676f0f716bcee70806786353296f5d53e63199daa",
    ),
    Dataset(
        "weights_event_file_simple_ndl2.csv",
        _PYNDL,
        "tests/reference",
        "table",
        "The weights that ndl2 learns from event_file_simple",
        "The authors of pyndl",
        "29f65c095e82beb03bcd766d15b622e0de429f8bcc000c62d6e81d50a29eba34",
    ),
    Dataset(
        "latin.csv",
        _JUDILING,
        "examples/data",
        "table",
        "672 forms of eight Latin verbs, with their features",
        "The authors of JudiLing",
        "c2532c4c44196dc78dcf364c0fca61f4b3e2f06b0ce2e74ddf023f5c3596eba9",
    ),
    Dataset(
        "lexdec.rda",
        _LANGUAGER,
        "data",
        "table",
        "21 people's lexical decision times for 79 English nouns",
        "Harald Baayen and Jen Hay",
        "a10242dd3632aa7f287fa173685ba856eebde4411e18f97d345cae05b3526050",
    ),
]
DATASETS = {dataset.name: dataset for dataset in _ALL}
