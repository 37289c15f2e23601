"""Choosing the page that suits a result."""

from sklearn.utils.validation import check_is_fitted

from costhull._errors import InputError
from costhull._types import ColumnLike, TableLike
from costhull.estimators.search import TrainingCostSearchCV
from costhull.evaluation import Summary
from costhull.evaluation.comparison import Comparison
from costhull.monitoring import Checkup
from costhull.output import PathLike, atomic_write
from costhull.report._checkup import checkup_page
from costhull.report._comparison import comparison_page
from costhull.report._render import render_page
from costhull.report._search import search_page
from costhull.report._summary import summary_page


def write_report(
    result: Summary | Comparison | Checkup | TrainingCostSearchCV,
    path: PathLike,
    *,
    X: TableLike = None,
    by: ColumnLike | None = None,
    title: str | None = None,
) -> None:
    """Write one HTML page that works offline, and on which the reader can try other costs.

    It holds counts, never rows. The same result always gives the same bytes.

    Parameters
    ----------
    result : what `evaluate`, `compare` or `monitor` returned, or a fitted `TrainingCostSearchCV`.
    X : the table that was passed to `evaluate`. It adds each column's worth.
    by : a column of X by name, or a value for each row, by which to split the outcomes, if
        `evaluate` was not given it.
    title : the page's heading.
    """
    if isinstance(result, Summary):
        template, page = "summary.html", summary_page(result, X, by)
    elif not isinstance(result, Comparison | Checkup | TrainingCostSearchCV):
        raise InputError(
            f"A report cannot be made of a {type(result).__name__}. Pass what evaluate(model, X, "
            "y), compare(...) or monitor(...) returns, or a fitted TrainingCostSearchCV."
        )
    elif X is not None or by is not None:
        raise InputError("X and by apply only to what evaluate returns. Leave them out.")
    elif isinstance(result, Checkup):
        template, page = "checkup.html", checkup_page(result)
    elif isinstance(result, Comparison):
        template, page = "comparison.html", comparison_page(result)
    else:
        check_is_fitted(result)
        template, page = "search.html", search_page(result)
    text = render_page(template, page | {"title": title or page["title"]})
    with atomic_write(path) as file:
        file.write(text.encode())
