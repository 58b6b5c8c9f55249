"""Fills the report's template."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from askalike.report import plots
from askalike.report.movers import find_movers
from indexer.errors import AskalikeError
from reranker.evaluation import wording
from reranker.evaluation.summary import summarise
from reranker.evaluation.trial import Trial


def write_report(trial: Trial, path: Path) -> None:
    """Write the table, the verdicts, the plots and the queries that moved most."""
    page = _render(trial)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page, encoding="utf-8", errors="replace")
    except OSError as error:
        raise AskalikeError(
            f"Can't write the report to {path}: {error.strerror}. Name a file that is writable."
        ) from error


def _render(trial: Trial) -> str:
    templates = Environment(
        loader=PackageLoader("askalike.report", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    summaries = summarise(trial)
    names = [system.name for system in summaries]
    return templates.get_template("report.html").render(
        trial=trial,
        verdicts=[
            (system.comparison.verdict, wording.verdict_sentence(system))
            for system in summaries
            if system.comparison
        ],
        table=wording.main_table(trial, summaries),
        alert_table=wording.alert_table(summaries),
        method=wording.method_sentences(trial),
        gain_plots=plots.gain_plots(trial, summaries),
        curve_plots=plots.curve_plots(trial, names),
        movers=find_movers(trial, names),
    )
