"""The arguments of each command, for `everything.py`. The case follows a comma in a row's name."""


def words(i):
    return [i.word_files[0], "--test", i.word_files[1]]


def trials(i):
    columns = "--dimensions a,b,c,d,e --label kind --learner file --response answer"
    return [i.folder_of("frame", "who"), *columns.split()]


def cues(i):
    columns = "--cues cues --label kind --learner who --response answer"
    return [i.table_of("cue_frame"), *columns.split()]


def word_list(i):
    return [i.table_of("word_list"), "--words=Word"]


def out(i, extension="csv"):
    return ["-o", i.file(f"out.{extension}")]


_COMMANDS = {
    "--help": lambda i: [],
    "demo": lambda i: [],
    "xsl run": words,
    "xsl fit": words,
    "xsl compare": lambda i: [*words(i), "--model=rescorla-wagner", "--model=cooccurrence"],
    "category run": trials,
    "category fit": lambda i: [*trials(i), "--free=d"],
    "category compare, each": lambda i: [
        *trials(i),
        *["--each", "--model=sustain", "--model=guessing", "--free=sustain.d"],
    ],
    "conditioning run": cues,
    "conditioning fit, each": lambda i: [*cues(i), "--each"],
    "conditioning fit, hierarchical": lambda i: [*cues(i), "--hierarchical", "--covariate=age"],
    "conditioning compare": lambda i: [
        *cues(i),
        *["--model=rescorla-wagner", "--model=bush-mosteller", "--cv=2"],
    ],
    "ndl events": lambda i: [i.text, *out(i, "tab.gz")],
    "ndl filter": lambda i: [i.event_file, "--bandsample=100", "--cutoff=1", *out(i)],
    "ndl learn": lambda i: [i.event_file, *out(i, "nc")],
    "ndl weights": lambda i: [i.event_file, *out(i, "nc")],
    "ndl weights, words": lambda i: [*word_list(i), *out(i, "nc")],
    "ndl widrow-hoff": lambda i: [
        *[i.event_file, "--outcome-vectors", i.table_of("vectors")],
        *out(i, "nc"),
    ],
    "ndl activations": lambda i: [i.table_of("probe"), i.stored("w.nc"), *out(i, "nc")],
    "ndl measures": lambda i: [*word_list(i), i.stored("w.nc")],
    "ndl measures, corpus": lambda i: [*word_list(i), "--corpus", i.text],
    "ndl trace": lambda i: [*word_list(i), "--participant=Who", "--weights", i.stored("w.nc")],
    "ndl classify": lambda i: [i.table_of("frame"), "--response=answer", *out(i)],
    "ldl estimate": lambda i: [i.table_of("paradigms"), "--features=Lexeme,Case", *out(i, "npz")],
    "ldl comprehend": lambda i: [i.lexicon_file, *out(i)],
    "ldl produce": lambda i: [i.lexicon_file, *out(i)],
    "ldl measures": lambda i: [i.lexicon_file, *out(i)],
}
COMMANDS = {f"cuelearn {name}": arguments for name, arguments in _COMMANDS.items()}
