"""The result of `compare`, which renders itself in every format."""

from collections.abc import Callable

from pydantic import PrivateAttr

from combiner.significance.outputs import Outputs
from combiner.significance.report import latex_report, markdown_report, text_report
from combiner.significance.results import ComparisonRecord
from nbest.errors import look_up


class Comparison(ComparisonRecord):
    """The result of `compare`. Printing it gives the text report."""

    _outputs: Outputs | None = PrivateAttr(default=None)
    """The segments, which the HTML report shows and the JSON does not hold."""

    def render(self, format: str = "text") -> str:
        """The report as `text`, `json`, `markdown`, `latex` or `html`."""
        renderers: dict[str, Callable[[Comparison], str]] = {
            "text": text_report,
            "json": lambda comparison: comparison.model_dump_json(indent=1) + "\n",
            "markdown": markdown_report,
            "latex": latex_report,
            "html": Comparison._html,
        }
        return look_up(renderers, format, "format")(self)

    def __str__(self) -> str:
        return self.render()

    def _html(self) -> str:
        from combiner.significance.page import significance_page

        return significance_page(self, self._outputs)
