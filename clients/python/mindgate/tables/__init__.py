"""Reads the tables that people really have. What is ambiguous raises `UserError`.

A table goes through `formats`, `layout` and `people`, in that order.
"""

from mindgate.tables.formats.header import read_table
from mindgate.tables.options import TableOptions
from mindgate.tables.people.interviews import TextCell
from mindgate.tables.people.survey import Survey
from mindgate.tables.table import Column, Row, Table

__all__ = ["Column", "Row", "Survey", "Table", "TableOptions", "TextCell", "read_table"]
