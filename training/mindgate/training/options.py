"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Bert = Annotated[
    Path | None,
    typer.Option(
        envvar="MINDGATE_BERT",
        help="Where the full BERT is needed, a folder in place of a download.",
    ),
]
Seed = Annotated[
    int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")
]
Out = Annotated[Path, typer.Option(help="The folder for the weights.")]
Page = Annotated[
    Path | None, typer.Option("--card", help="A Markdown file to write the results into.")
]
Work = Annotated[Path, typer.Option(help="Where to keep what an interrupted run resumes from.")]
KeepWork = Annotated[bool, typer.Option("--keep-work", help="Keep that for later runs too.")]
Sentences = Annotated[
    list[Path],
    typer.Option(help="Unlabelled text, in which the packaged labels find theirs. Repeatable."),
]
Messages = Annotated[Path, typer.Option("--data", help="Labelled texts, as PsySUICIDE's JSON.")]
LabelledPeople = Annotated[
    Path, typer.Option(help="Labelled people, as for `mindgate train text`.")
]
