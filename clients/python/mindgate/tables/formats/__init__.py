"""The first step: a file of any format gives a table of cells under headings."""
