"""A comparison as one self-contained page."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import jinja2

from mindgate.models.calibration import INSTRUMENTS, MAX_SCORES
from mindgate.training.compare.differences import Comparison
from mindgate.training.results import Table


def write_page(
    path: Path, comparison: Comparison, tables: Iterable[Table], notes: Sequence[str]
) -> None:
    plots = [
        # Equal dots are drawn once, so that the page does not grow with a large table.
        (instrument.name, top, Counter((round(old, 1), round(new, 1)) for old, new in pairs))
        for scale, (instrument, top) in enumerate(zip(INSTRUMENTS, MAX_SCORES, strict=True))
        if (pairs := comparison.pairs(scale))
    ]
    template = jinja2.Template(
        Path(__file__).with_name("page.html").read_text("utf-8"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    page = template.render(
        comparison=comparison,
        notes=notes,
        tables=[table for table in tables if table.rows],
        plots=plots,
        changed=comparison.changed(),
    )
    path.write_text(page, "utf-8", errors="replace")
