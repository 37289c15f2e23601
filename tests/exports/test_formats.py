import pytest
from support import plain_tree

import costhull
from costhull.exports import check_format, format_of
from costhull.exports._formats import EXPORTS, ExportFormat


def test_one_entry_makes_a_new_format(monkeypatch):
    def to_count(rules):
        return f"{rules.n_rules} rules"

    monkeypatch.setitem(EXPORTS, "count", ExportFormat(lambda: to_count, (".count",)))
    model = plain_tree().fit([[1], [2]] * 10, ["good", "bad"] * 10)
    assert costhull.export(model, format_of("Rules.COUNT")) == "2 rules"
    with pytest.raises(costhull.InputError, match=r"End its name in \.count"):
        check_format("count", None, "rules.sql")
