"""What is fuzzed. A target damages a sound file and uses it; only InputError may come of that."""

import json
from functools import cache
from unittest.mock import patch

import numpy as np
import polars as pl
from mutations import mutate_bytes, mutate_json

import costhull
from costhull import InputError
from costhull.costs import CostMatrix
from costhull.data.cost_files import read_costs, write_costs
from costhull.data.formats import read_batches, read_table
from costhull.output import write_table

CSV = [
    b'n,when,kind,y\n1.5,2024-03-04,"a,b",yes\n2,2024-12-31,"say ""x""",no\nNA,,"two\nlines",no\n',
    "Report\n\nn;d;p;y;\n1.234,5 €;31.01.2024;5%;é;\n(2,00) €;01.02.2024;6,5%;b;\n".encode(),
    b"id\tat\tok\ty\n007\t3/14/24 1:05 PM\ttrue\tYes\n12\tMar 4, 2024\tFALSE\tyes \n3\t\t\tno\n",
    b'a,b,c,y\n10,1.5,x,"p"\n20,,z,q\n30,2.25,x,\n40,0.5,z,q\n',
    b'"","n","k","y"\n"1",1.5,"NA","p"\n"2",NA,NA,"q"\n"3",2,"a",NA\n',
    b"n,'a b',y\n1,'20-29','p, q'\n?,'it\\'s',r\nunknown,?,r\n",
    b"1|2.5|a\n3|4.5|b\n5|?|a\n",
]
ARFF = [
    b"% c\n@relation r\n@attribute n numeric\n@attribute 'a b' {x,'y z',\"\\101\"}\n@attribute d "
    b"date \"yyyy-MM-dd'T'HH:mm\"\n@attribute s string\n@attribute y{p,q}\n@data\n"
    b"1,x,2024-03-04T05:06,'it\\'s',p,{2}\n? 'y z' ? t q % c\n{0 3, 4 q}\n{},{0.5}\n",
    b"@relation r\n@attribute n real\n@attribute y {'p q',r}\n@data\n1.5,'p q'\n?,r\n2,r\n",
]
KEEL = [
    b"@relation r\n@attribute n real [0.0, 9.5]\n@attribute i integer[1,5]\n@attribute k {a, b}\n"
    b"@attribute y {p, q}\n@inputs n, k\n@outputs y\n@data\n1.5, 2, a, p\n<null>, ?, b, q\n"
]
C50 = [
    (b"p, q. | c\nn: continuous.\nk: a,\n b\\,c.\n", b"1.5, a, p.\n?, b\\,c, q\nN/A,a,\n?\n"),
    (
        b"y: 1, 5.\nid: label.\ny: continuous.\nd: date.\nt: time.\nk: [ordered] a, b.\n"
        b"case weight: continuous.\ns: discrete 4.\nattributes excluded: t.\n",
        b"7,0.5,2024/03/04,05:06:07,a,2,x\n8,9,?,?,b,0,z | c\n",
    ),
]
JSONL = [
    b'{"n": 1.5, "a": {"b": true}, "y": "p"}\n{"n": null, "d": "2024-03-04", "y": "\\u00e9"}\n',
    b'[{"n": 1, "y": "p"},\n {"n": "2", "y": "q"}]',
]
COSTS = [
    ("csv", b"actual\\predicted,p,q,review\np,0,1,0.5\nq,5 + 0.02 * n,,0.5\n"),
    ("csv", "Costs\n;;Predicted\n;;p;q\nActual;p;0;1,5 €\n;q;1.000,00 €;0\n\nNote\n".encode()),
    ("csv", b"predicted,actual,cost\np,q,5\nq,p,1\n"),
    ("csv", b"0,1\n5,0\n"),
    ("json", b'{"p": {"p": 0, "q": 1}, "q": {"p": "2 * n"}}'),
    ("json", b'{"classes": ["p", "q"], "costs": [[0, 1], [5, 0]]}'),
    ("json", b'[{"actual": "p", "predicted": "q", "cost": 1}, {"actual": "q", "predicted": "p"}]'),
    ("cost", b"% c\n2 2\n0 1\n5*a1 0\n"),
    ("cost", b"0 1 2.5\n1 0 5 % c\n"),
    ("cost", b"[0 1; 5 0]"),
    ("costs", b"| c\np, q: 5\nq, p: 0.5\n"),
]
FORMULAS = [b"5 + 0.02 * amount", b"-(1e3 - `a ``b`) / 4 * 2", b"((a)) + .5*b - a"]
KINDS = ["number", "category", "boolean", "date", "datetime", "ignored", ["a", "Yes"]]
OPTIONS = [{"header": 0}, {"header": 2}, {"decimal": ","}, {"date_order": "ymd"}, {"target": "y"}]
OPTIONS += [{"missing": ["2"]}, {"delimiter": " "}, {"encoding": "utf-16"}, *[{}] * 24]


def _use_table(path, rng, **fixed):
    options = rng.choice(OPTIONS) | fixed
    table = read_table(path, **options)
    written = table.written()
    assert written.shape == table.frame.shape
    assert len(table.lines) == len(written)
    write_table(written, path.with_name("out.csv"))
    if rng.random() < 0.3:
        types = {rng.choice(table.frame.columns): rng.choice(KINDS)}
        list(read_batches(path, types=types, **options))
    if table.target is not None:
        table.labelled()


def _table_target(seeds, name):
    def target(rng, folder):
        (folder / name).write_bytes(mutate_bytes(rng.choice(seeds), rng))
        _use_table(folder / name, rng)

    return target


def _outcome(path):
    try:
        table = read_table(path)
    except InputError as error:
        return str(error)
    return table.frame.schema, table.frame.rows(), table.lines.tolist()


def csv(rng, folder):
    (path := folder / "in.csv").write_bytes(mutate_bytes(rng.choice(CSV), rng))
    if rng.random() < 0.3:
        with patch("costhull.data.formats._clean.MIN_BYTES", 0):
            quick = _outcome(path)
        careful = _outcome(path)
        assert quick == careful or (isinstance(quick, str) and isinstance(careful, str))
    with patch("costhull.data.cells._source.CHUNK_BYTES", rng.choice([64, 1 << 20, 1 << 20])):
        _use_table(path, rng)


def c50(rng, folder):
    files = list(rng.choice(C50))
    damaged = rng.randrange(2)
    files[damaged] = mutate_bytes(files[damaged], rng)
    (folder / "in.names").write_bytes(files[0])
    (folder / "in.data").write_bytes(files[1])
    _use_table(folder / "in.data", rng, format="c50")


def costs(rng, folder):
    suffix, data = rng.choice(COSTS)
    if suffix == "json" and rng.random() < 0.5:
        data = json.dumps(mutate_json(json.loads(data), rng)).encode()
    else:
        data = mutate_bytes(data, rng)
    (path := folder / f"in.{suffix}").write_bytes(data)
    matrix = read_costs(path, classes=rng.choice([None, ["p", "q"], ["p", "q"]]), columns=["n"])
    assert np.isfinite(matrix.values).all()
    form = rng.choice(["csv", "long", "json", "weka", "weka-old", "c50"])
    write_costs(matrix, folder / "out", format=form)


def formula(rng, folder):
    (folder / "in.txt").write_bytes(data := mutate_bytes(rng.choice(FORMULAS), rng))
    matrix = CostMatrix([[0, data.decode(errors="replace")], [1, 0]])
    assert CostMatrix(matrix.cells()) == matrix


@cache
def _saved_models(folder):
    """Return some rows, and a saved model of each kind that was fitted on them."""
    rng = np.random.default_rng(0)
    n = rng.normal(size=120)
    X = pl.DataFrame({"n": n, "k": rng.choice(["a", "b", "c"], 120), "amount": rng.random(120)})
    X = X.with_columns(ok=X["amount"] > 0.3, day=pl.Series(np.arange(120)).cast(pl.Date))
    y = np.where(n + (X["k"] == "a").to_numpy() + rng.normal(0, 0.5, 120) > 0.5, "p", "q")
    plain = {"p": {"q": 5, "review": 0.6}, "q": {"p": 1, "review": 0.6}}
    square = {"p": {"q": 5}, "q": {"p": 1}}
    tree = costhull.CostTreeClassifier
    models = [
        tree(plain, random_state=0),
        tree({"p": {"q": "1 + 5 * amount"}, "q": {"p": 1}}, smoothing=3),
        tree(square, max_rules=3, priors={"p": 0.2, "q": 0.8}, random_state=0),
        tree(square, constraints=["recall(p) >= 0.8"], random_state=0),
        costhull.CostForestClassifier(plain, n_estimators=3, random_state=0),
        costhull.CostBlendClassifier(plain, cv=2, random_state=0),
        costhull.MinimumCostClassifier(tree(smoothing=3), costs=plain, random_state=0),
        costhull.CoverClassifier(tree(smoothing=3), costs=square, random_state=0),
        costhull.BestOfClassifier({"a": tree(smoothing=3), "b": tree(smoothing=30)}, square),
    ]
    texts = []
    for unfitted in models:
        try:
            costhull.save(unfitted.fit(X, y), folder / "in.json")
        except InputError as error:
            raise AssertionError("a sound model was refused") from error
        texts.append((folder / "in.json").read_bytes())
    return X.head(30), texts


def model(rng, folder):
    X, texts = _saved_models(folder)
    data = rng.choice(texts)
    if rng.random() < 0.8:
        data = json.dumps(mutate_json(json.loads(data), rng)).encode()
    else:
        data = mutate_bytes(data, rng)
    (folder / "in.json").write_bytes(data)
    loaded = costhull.load(folder / "in.json")
    assert len(loaded.predict(X)) == len(X)
    if hasattr(loaded, "predict_proba"):
        assert np.isfinite(loaded.predict_proba(X)).all()
    if hasattr(loaded, "rules"):
        str(loaded.rules()).encode()
        loaded.rule_numbers(X)
    loaded.with_costs({"p": {"q": 2}, "q": {"p": 3}}).predict(X)
    costhull.save(loaded, folder / "out.json")


TARGETS = {
    "csv": csv,
    "arff": _table_target(ARFF, "in.arff"),
    "keel": _table_target(KEEL, "in.dat"),
    "c50": c50,
    "jsonl": _table_target(JSONL, "in.jsonl"),
    "costs": costs,
    "formula": formula,
    "model": model,
}
