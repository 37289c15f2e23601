"""The codec of CostBlendClassifier. Every index is checked before a kernel sees it."""

import sys
from dataclasses import replace
from typing import Any, cast

import numpy as np

from costhull._types import Floats, Ints
from costhull.estimators import CostBlendClassifier, CostClassifier, restored
from costhull.model import Blend, Bumps, Fitted, Smooth, Stack
from costhull.persist._field import Field
from costhull.persist._forest import decode_forest, encode_forest
from costhull.persist._model import Codec
from costhull.persist._parameters import decode_parameters
from costhull.persist._writing import pack
from costhull.tree import MISSING, OTHER, SPLIT, Boosted, Schema, score_width

_CODES = MISSING + 1


def _encode(model: CostClassifier, fitted: Fitted) -> dict[str, Any]:
    blend = cast(Blend, fitted.forecaster)
    smooth, features = blend.smooth, blend.schema.features
    return encode_forest(model, fitted) | {
        "edges": {
            features[at].name: blend.edges[at][np.isfinite(blend.edges[at])].tolist()
            for at in blend.used_features
            if features[at].kind != "category"
        },
        "boosted": [
            {
                "columns": x.columns,
                "recode": pack(x.recode, np.uint8),
                "splits": pack(x.splits, SPLIT),
                "sizes": pack(x.sizes, np.uint8),
                "values": pack(x.values, np.float16),
                "start": pack(x.start, np.float16),
            }
            for x in blend.boosted
        ],
        "smooth": smooth
        and {
            "columns": smooth.bumps.columns,
            "places": pack(smooth.bumps.places, np.float16),
            "centres": pack(smooth.bumps.centres, np.float16),
            "sizes": pack(smooth.sizes, np.float32),
            "shares": smooth.shares,
        },
        "stack": blend.stack,
        "importance": blend.importance,
    }


def _decode(field: Field, fitted: Fitted) -> CostClassifier:
    model, c = decode_parameters(field["parameters"], CostBlendClassifier), len(fitted.classes)
    forest = decode_forest(field, c, model.n_jobs, 0)
    schema = forest.schema
    boosted = [_boosted(item, schema, c) for item in field["boosted"].each()]
    smooth = _smooth(field["smooth"], schema, c) if field["smooth"] else None
    present = {"forest": forest.trees, "boosting": boosted, "smooth": smooth}
    weights = {name: x.number(0, 1e3) for name, x in field["stack"]["weights"].items()}
    if not weights or weights.keys() != {name for name, member in present.items() if member}:
        raise field["stack"]["weights"].wrong("one for each member")
    weights = {name: weights[name] for name in present if name in weights}
    bias = field["stack"]["bias"].floats(c, least=-1e6, most=1e6)
    blend = Blend(
        **vars(forest),
        edges=_edges(field["edges"], schema),
        boosted=boosted,
        smooth=smooth,
        stack=Stack(weights, bias, field["stack"]["hedge"].number(0, 1)),
        importance=field["importance"].floats(len(schema.features), least=0),
    )
    for feature in (schema.features[at] for at in blend.used_features):
        if feature.kind != "category" and feature.name not in field["edges"].value:
            raise field["edges"].wrong("given for each column that is read")
    return restored(model, replace(fitted, forecaster=blend))


def _edges(field: Field, schema: Schema) -> Floats:
    edges, given = np.full((len(schema.features), _CODES), np.inf), dict(field.items())
    for row, feature in zip(edges, schema.features, strict=True):
        if feature.kind == "category":
            row[:OTHER] = range(OTHER)
        elif (item := given.get(feature.name)) is not None:
            cuts = item.floats(None, least=-sys.float_info.max, most=sys.float_info.max)
            if len(cuts) > OTHER or (cuts[1:] < cuts[:-1]).any():
                raise item.wrong(f"at most {OTHER} numbers, in order")
            row[: len(cuts)] = cuts
    return edges


def _columns(field: Field, schema: Schema) -> Ints:
    columns = field.ints(None, 0, len(schema.features) - 1).astype(np.intp)
    if any(schema.features[at].kind == "ignored" for at in columns):
        raise field.wrong("columns that are not ignored")
    return columns


def _boosted(field: Field, schema: Schema, c: int) -> Boosted:
    columns, sizes = _columns(field["columns"], schema), field["sizes"].packed(np.uint8, -1)
    splits, width = field["splits"].packed(SPLIT, int(sizes.sum())), score_width(c)
    if not ((splits["column"] >= 0) & (splits["column"] < len(columns))).all():
        raise field["splits"].wrong("splits of the listed columns")
    values = field["values"].packed(np.float16, len(splits) + len(sizes), width)
    recode = field["recode"].packed(np.uint8, len(columns), _CODES)
    start = field["start"].packed(np.float16, width).astype(np.float32)
    return Boosted(columns, recode, splits, sizes, values.astype(np.float32), start)


def _smooth(field: Field, schema: Schema, c: int) -> Smooth:
    columns = _columns(field["columns"], schema)
    places = field["places"].packed(np.float16, len(columns), _CODES).astype(np.float64)
    centres = field["centres"].packed(np.float16, -1, len(columns)).astype(np.float64)
    sizes = field["sizes"].packed(np.float32, len(centres), c).astype(np.float64)
    shares = field["shares"].floats(c, least=1e-100, most=1)
    return Smooth(Bumps(columns, places, centres), sizes, shares)


BLEND = Codec(CostBlendClassifier, _encode, _decode)
