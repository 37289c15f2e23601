import datetime
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

import costhull
from costhull import CostForestClassifier, CostTreeClassifier, InputError
from costhull.files.models import FORMAT_VERSION

COSTS = {"no": {"yes": 1, "review": 0.6}, "yes": {"no": 5, "review": 0.6}}
FORMULA = {"no": {"yes": 1, "review": 0.6}, "yes": {"no": "0.1 * amount", "review": 0.6}}
MODELS = {
    "tree": CostTreeClassifier(COSTS),
    "few-rules": CostTreeClassifier(COSTS, max_rules=4, priors={"yes": 0.2}),
    "formula-and-cap": CostTreeClassifier(FORMULA, constraints=["share(review) <= 10%"]),
    "c45": CostTreeClassifier.c45(COSTS, growth_weight={"yes": 2}),
    "high-effort": CostTreeClassifier(COSTS, effort="high"),
    "forest": CostForestClassifier(COSTS, n_estimators=4, max_depth=4),
}
# Files in every released format, beside the answers that the release gave.
KEPT = Path(__file__).parent / "kept"


def table(n, start=0):
    """Return rows made by arithmetic alone, so that they never change."""
    i = np.arange(start, start + n)
    X = pd.DataFrame(
        {
            "amount": i * 37 % 101 + 0.25,
            "age": np.where(i % 11 == 0, np.nan, i * 13 % 61),
            "town": np.array(["Ely", "Ayr", "été", None, "Rye"], dtype=object)[i * 7 % 23 % 5],
            "member": i * 5 % 17 < 8,
            "since": [datetime.date(2020, 1, 1) + datetime.timedelta(int(d)) for d in i * 3 % 97],
        }
    )
    score = X["amount"] / 100 + X["age"].isna() + (X["town"] == "Ayr") + X["member"] / 2
    return X, np.where(score + i * 3 % 97 / 97 + i * i % 19 / 12 > 2.4, "yes", "no")


def reloaded(model, folder):
    costhull.save(model, folder / "model.json")
    return costhull.load(folder / "model.json")


@pytest.mark.parametrize("name", MODELS)
def test_a_loaded_model_gives_identical_results(name, tmp_path):
    model, new = clone(MODELS[name]).set_params(random_state=0).fit(*table(300)), table(200, 300)[0]
    first = reloaded(model, tmp_path), (tmp_path / "model.json").read_bytes()
    loaded = reloaded(first[0], tmp_path)
    assert (tmp_path / "model.json").read_bytes() == first[1]
    np.testing.assert_array_equal(loaded.predict_proba(new), model.predict_proba(new))
    other = {"no": {"yes": 3, "review": 0.7}, "yes": {"no": 2, "review": 0.7}}
    for ours, theirs in [(loaded, model), (loaded.with_costs(other), model.with_costs(other))]:
        np.testing.assert_array_equal(ours.predict(new), theirs.predict(new))
        if name != "forest":
            assert ours.rules() == theirs.rules()
    refit = clone(loaded).fit(*table(300))
    np.testing.assert_array_equal(refit.predict(new), model.predict(new))


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION))
def test_files_of_every_format_version_decide_as_they_did(version, name):
    model, new = costhull.load(KEPT / f"{version}-{name}.json"), table(60, 300)[0]
    answers = json.loads((KEPT / f"{version}-answers.json").read_text())[name]
    assert model.predict(new).tolist() == answers["decisions"]
    np.testing.assert_allclose(model.predict_proba(new)[:, 1], answers["proba"], atol=1e-9)


@pytest.mark.parametrize("y", [[True, False], np.int8([3, 1]), [1.0, 2.0], ["007", "NA"]])
def test_classes_keep_their_type(y, tmp_path):
    model = CostTreeClassifier().fit([[0], [1]] * 10, np.tile(y, 10))
    decisions = reloaded(model, tmp_path).predict([[0], [1]])
    assert (decisions.tolist(), decisions.dtype) == (list(y), model.classes_.dtype)


def test_a_splitter_is_not_saved_and_a_refit_asks_for_it(tmp_path):
    loaded = reloaded(CostTreeClassifier(cv=KFold(3)).fit(*table(100)), tmp_path)
    with pytest.raises(InputError, match="KFold that was not saved"):
        loaded.fit(*table(100))


def test_what_cannot_be_saved_leaves_an_earlier_file_whole(tmp_path):
    path = tmp_path / "model.json"
    path.write_text("earlier")
    with pytest.raises(InputError, match="LogisticRegression cannot be saved"):
        costhull.save(LogisticRegression(), path)
    with pytest.raises(NotFittedError):
        costhull.save(CostTreeClassifier(), path)
    assert [item.read_text() for item in tmp_path.iterdir()] == ["earlier"]


def damaged(folder, change):
    path = folder / "model.json"
    document = json.loads((KEPT / "1-tree.json").read_text())
    change(document, document["model"], document["model"]["tree"])
    path.write_text(json.dumps(document))
    return path


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d, m, t: d.update(format_version=99), "format version 99.*Upgrade costhull"),
        (lambda d, m, t: d.pop("format"), "not a costhull model"),
        (lambda d, m, t: m.update(kind="os.system"), "model.kind must be one of"),
        (lambda d, m, t: m.pop("tree"), "model.tree is missing"),
        (lambda d, m, t: t["feature"].__setitem__(0, 5), "feature must be .* from -1 to 4"),
        (lambda d, m, t: t["feature"].reverse(), "the nodes of a tree"),
        (lambda d, m, t: t["thresholds"].pop(), "thresholds must be"),
        (lambda d, m, t: t["category_sets"].__setitem__(0, "ff"), "64 hexadecimal digits"),
        (lambda d, m, t: t["leaf_counts"][0].__setitem__(0, -1), "leaf_counts must be"),
        (lambda d, m, t: t["leaf_counts"][0].__setitem__(0, 999), "add up to class_counts"),
        (lambda d, m, t: m.update(stops=[10**6]), "stops must be"),
        (lambda d, m, t: m.update(smoothing=float("nan")), "it holds NaN"),
        (lambda d, m, t: m["parameters"].update(fit=1), "fit is not a parameter"),
        (
            lambda d, m, t: t.update(
                feature=[0] + [-1, 0] * 10_000 + [-1, -1],
                thresholds=[0] * 10_001,
                category_sets=[],
                missing_left="0" * 10_001,
                leaf_counts=[[1, 1]] * 10_002,
            ),
            "at most 10,000 deep",
        ),
    ],
)
def test_a_damaged_or_newer_file_gets_a_message(change, message, tmp_path):
    with pytest.raises(InputError, match=rf"model\.json .*{message}"):
        costhull.load(damaged(tmp_path, change))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"a,b\n1,2\n", "not a costhull model"),
        (b"\x80\x04pickle", "not a costhull model"),
        (b'{"format": "costhull-model", "format_ver', "cut short"),
        pytest.param(b'{"a":' * 100_000, "nests too deeply", id="nested"),
    ],
)
def test_a_file_that_is_no_model_gets_a_message(content, message, tmp_path):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        costhull.load(tmp_path / "model.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again_still_loads(encoding, tmp_path):
    text = json.dumps(json.loads((KEPT / "1-tree.json").read_text()), indent=2, ensure_ascii=False)
    (tmp_path / "model.json").write_text(text, encoding, newline="\r\n")
    assert (
        costhull.load(tmp_path / "model.json").rules()
        == costhull.load(KEPT / "1-tree.json").rules()
    )
