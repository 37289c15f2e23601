import base64
import json
import re
import zlib

import numpy as np
import pytest
from persist.keep import KEPT, MODELS, OTHER, answers, table
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from support import plain_tree

import costhull
from costhull import InputError
from costhull.persist import FORMAT_VERSION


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
    for ours, theirs in [(loaded, model), (loaded.with_costs(OTHER), model.with_costs(OTHER))]:
        np.testing.assert_array_equal(ours.predict(new), theirs.predict(new))
        if hasattr(model, "rules"):
            assert ours.rules() == theirs.rules()
    refit = clone(loaded).fit(*table(300))
    np.testing.assert_array_equal(refit.predict(new), model.predict(new))


@pytest.mark.parametrize(
    ("version", "name"),
    [(x, name) for name in MODELS for x in range(1 + (name == "blend"), FORMAT_VERSION + 1)],
)
def test_files_of_every_format_version_decide_as_they_did(version, name):
    records = [json.loads(x.read_text()) for x in KEPT.glob(f"{version}-*answers.json")]
    recorded = {key: value for x in records for key, value in x.get(name, {}).items()}
    given = answers(costhull.load(KEPT / f"{version}-{name}.json"))
    assert given.pop("proba") == pytest.approx(recorded.pop("proba"), abs=1e-9)
    assert given == recorded


@pytest.mark.parametrize("name", MODELS)
def test_the_format_does_not_change_unnoticed(name, tmp_path):
    kept = KEPT / f"{FORMAT_VERSION}-{name}.json"
    costhull.save(costhull.load(kept), tmp_path / "model.json")

    def read(path):
        # Two builds of zlib may pack the same bytes differently. "eJ" starts what it packs.
        def unpacked(found):
            return f'"{zlib.decompress(base64.b64decode(found[1])).hex()}"'

        return json.loads(re.sub(r'"(eJ[^"]+)"', unpacked, path.read_text()))["model"]

    assert read(tmp_path / "model.json") == read(kept)


def test_version_1_keeps_its_constraints_as_they_were_set():
    model = costhull.load(KEPT / "1-cover.json")
    assert model.confidence == model.estimator.confidence == model._state.policy.confidence == 0.5
    assert costhull.load(KEPT / "2-cover.json")._state.policy.confidence == 0.9


@pytest.mark.parametrize("y", [[True, False], np.int8([3, 1]), [1.0, 2.0], ["007", "NA"]])
def test_classes_keep_their_type(y, tmp_path):
    model = plain_tree().fit([[0], [1]] * 10, np.tile(y, 10))
    decisions = reloaded(model, tmp_path).predict([[0], [1]])
    assert (decisions.tolist(), decisions.dtype) == (list(y), model.classes_.dtype)


def test_a_splitter_is_not_saved_and_a_refit_asks_for_it(tmp_path):
    loaded = reloaded(plain_tree(cv=KFold(3)).fit(*table(100)), tmp_path)
    with pytest.raises(InputError, match="KFold that was not saved"):
        loaded.fit(*table(100))


def test_what_cannot_be_saved_leaves_an_earlier_file_whole(tmp_path):
    path = tmp_path / "model.json"
    path.write_text("earlier")
    with pytest.raises(InputError, match="LogisticRegression cannot be saved"):
        costhull.save(LogisticRegression(), path)
    with pytest.raises(NotFittedError):
        costhull.save(plain_tree(), path)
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
