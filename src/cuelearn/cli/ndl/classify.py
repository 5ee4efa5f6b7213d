"""`cuelearn ndl classify`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import cuelearn as cl
from cuelearn.cli.guards import check_outputs, stop_at_once
from cuelearn.cli.ndl.matrices import Saving
from cuelearn.cli.options import Output, Reading, Seed, column, names, one_table


def classify(
    table: Annotated[
        list[Path], Argument(metavar="TABLE...", help="A file, several, a folder or a pattern.")
    ],
    response: Annotated[str, column("The class of each row.")],
    predictors: Annotated[
        str | None, Option(metavar="NAME,NAME", help="Default: every column with no other role.")
    ] = None,
    categorical: Annotated[
        str | None, Option(metavar="NAME,NAME", help="Columns of numeric codes, never to be cut.")
    ] = None,
    bins: Annotated[int, Option(help="Other numbers are cut into so many parts.")] = 4,
    frequency: Annotated[str | None, column("How often each row occurs. Default: once.")] = None,
    cv: Annotated[
        int, Option(help="Predict each row from the others of so many folds, or with 0, from all.")
    ] = 10,
    cv_by: Annotated[str | None, column("Keep each speaker or item within one fold.")] = None,
    test: Annotated[
        Path | None, Option(help="Predict this table instead. It may lack the response.")
    ] = None,
    output: Output = None,
    statistics: Annotated[
        Path | None, Option(help="Also write the accuracy, C, R² and others to this table.")
    ] = None,
    weights: Annotated[Path | None, Option(help="Also save the weights of all the rows.")] = None,
    seed: Seed = 0,
    *,
    reading: Reading,
) -> None:
    """Predict the class of each row of a table, and report the cross-validated accuracy.

    \b
    Example:
      cuelearn ndl classify think.csv --response Lexeme --predictors Agent,Patient -o classes.csv
    """
    from cuelearn.ndl.classifier.tables import Columns, classify_table

    check_outputs([output, statistics], None, table, test, weights)
    (saving := Saving(weights)).check(table, test)
    columns = Columns(response, names(predictors), names(categorical), frequency, cv_by)
    with stop_at_once():
        training = columns.read(one_table(table), **reading.options)
        columns = columns.completed(training)
        whole = reading.options | {"rows": None}  # --rows picks among the training rows alone
        new = None if test is None else columns.read(test, is_new=True, **whole)
        classes, scores, classifier = classify_table(training, columns, new, bins, cv, seed)
    cl.write_table(classes, output)
    if statistics:
        cl.write_table(scores, statistics)
    if weights:
        saving.write(classifier.weights_)
    for part, accuracy in scores["accuracy"].items():
        logging.getLogger("cuelearn").info(f"accuracy ({part}): {accuracy:.4f}")
