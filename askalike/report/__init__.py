"""An evaluation as one self-contained HTML file."""

from askalike.report.page import write_report

__all__ = ["write_report"]
