"""The main table of a paper: `tabulate` merges the results of several test sets into a `MainTable`."""

from combiner.significance.table.merging import tabulate
from combiner.significance.table.report import MainTable

__all__ = ["MainTable", "tabulate"]
