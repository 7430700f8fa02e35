"""Reading the history that people already have.

`files` lists what there is, `detection` picks a module of `formats` for each file, and `writer`
stores the `items` that the module yields.
"""

from backscroll.importers.options import ImportOptions
from backscroll.importers.report import ImportReport
from backscroll.importers.run import import_files

__all__ = ["ImportOptions", "ImportReport", "import_files"]
