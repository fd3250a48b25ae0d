import csv
import io

import typer
from typer.testing import CliRunner

from mindgate.scoring.command import score


def run_score(*arguments):
    """Runs `mindgate score` in this process. `.rows` is what it printed, read as CSV."""
    application = typer.Typer()
    application.command()(score)
    result = CliRunner().invoke(application, list(map(str, arguments)))
    result.rows = list(csv.DictReader(io.StringIO(result.stdout)))
    return result
