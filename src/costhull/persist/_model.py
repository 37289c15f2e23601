"""What every model keeps in a file, its classes and how it decides, and the way to its codec."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from costhull._errors import InputError, listing
from costhull._inputs import label_array, sort_labels
from costhull._types import Array, Floats
from costhull.data.cells import Notation, Options
from costhull.data.rows import MAX_CLASSES
from costhull.decisions import (
    Calibration,
    Constraint,
    ConstraintResult,
    HeldOut,
    Policy,
    charged_cells,
    unwrap,
)
from costhull.estimators import CostClassifier
from costhull.estimators.search import TrainingCostSearchCV
from costhull.model import Classifier, Fitted, Wrapped, require_fitted
from costhull.persist._field import Field
from costhull.persist._parameters import decode_costs, encode_parameters
from costhull.persist._reference import decode_reference

_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_NUMBER_TYPES = ("bool", "float16", "float32", "float64", *_INTEGERS)


class Codec(NamedTuple):
    """How one class of model writes its own fields, and reads them beside the shared ones."""

    model_class: type[CostClassifier]
    encode: Callable[[CostClassifier, Fitted], dict[str, Any]]
    decode: Callable[[Field, Fitted], CostClassifier]


# By kind. `_document` fills it in, since the codecs of wrappers import this module.
CODECS: dict[str, Codec] = {}


def encode_model(model: Classifier) -> dict[str, Any]:
    """Return a model's fields: JSON's types, arrays, costs and plain dataclasses."""
    inner, steps = unwrap(model)
    if isinstance(inner, TrainingCostSearchCV) and not steps:
        found = require_fitted(inner, "Saving")
        if isinstance(found.forecaster, Wrapped) and found.inner is None:
            raise InputError(
                "This search trained another library's model, which cannot be saved without its "
                "code. Keep the search with pickle or skops."
            )
        return encode_model(inner.best_estimator_) | {"notation": found.own_notation}
    kinds = {codec.model_class: kind for kind, codec in CODECS.items()}
    if steps or type(inner) not in kinds:
        raise InputError(
            f"A {type(model).__name__} cannot be saved without its code. A model file holds one of "
            f"{listing(sorted(x.__name__ for x in kinds))}; keep other models with pickle or skops."
        )
    kind, fitted = kinds[type(inner)], require_fitted(inner, "Saving")
    dtype = fitted.classes.dtype
    return {
        "kind": kind,
        "parameters": encode_parameters(inner),
        "classes": fitted.classes.tolist(),
        "class_type": {"O": "object", "U": "text"}.get(dtype.kind, dtype.name),
        "class_counts": fitted.class_counts,
        "policy": fitted.policy,
        # One that came from a file of version 1 has yet to be pooled.
        "held_out": fitted.held_out and fitted.held_out.pooled(fitted.policy),
        "expects_row_costs": fitted.on_row_costs,
        "reference": fitted.reference,
        "notation": fitted.own_notation,
    } | CODECS[kind].encode(inner, fitted)


def decode_model(field: Field) -> CostClassifier:
    """Return the model that `encode_model` wrote. Nothing is solved."""
    codec = CODECS[field["kind"].text(list(CODECS))]
    classes = _decode_classes(field)
    counts = field["class_counts"].floats(len(classes), least=0)
    if np.count_nonzero(counts) < 2:
        raise field["class_counts"].wrong("above 0 for two classes or more")
    policy = decode_policy(field["policy"], tuple(classes.tolist()), counts)
    described, written = map(dict(field.items()).get, ("reference", "notation"))
    shape = policy.true_costs.values.shape
    fitted = Fitted(
        classes,
        counts,
        Wrapped(None, classes.tolist()),
        policy,
        policy.priors,
        has_costs=bool(dict(field["parameters"].items()).get("costs")),
        held_out=decode_held_out(field["held_out"], policy) if field["held_out"] else None,
        on_row_costs=field["expects_row_costs"].flag(),
        reference=decode_reference(described, *shape) if described else None,
        own_notation=_decode_notation(written) if written else None,
    )
    return codec.decode(field, fitted)


def decode_calibration(field: Field, n_classes: int) -> Calibration | None:
    """Read a calibration's numbers, or null."""
    if not field:
        return None
    return Calibration(
        field["floor"].number(1e-300, 1e3),
        field["power"].number(0, 1e3),
        tuple(field["bias"].floats(n_classes, least=-1e6, most=1e6).tolist()),
    )


def _decode_notation(field: Field) -> Notation:
    return Notation(
        tuple(mark.text() for mark in field["missing"].each()),
        {name: way.text((".", ",", "dmy", "mdy", "ymd")) for name, way in field["ways"].items()},
        tuple(name.text() for name in field["grouped"].each()),
        field["delimiter"].text() if field["delimiter"] else None,
        Options(encoding=field["encoding"].text()).encoding if field["encoding"] else None,
        field["exact_labels"].flag(),
    )


def _decode_classes(field: Field) -> Array:
    labels = list(field["classes"].labels(2, MAX_CLASSES))
    kind = field["class_type"].text(("object", "text", *_NUMBER_TYPES))
    try:
        with np.errstate(all="ignore"):
            dtype = {"object": object, "text": str}.get(kind, kind)
            classes = np.array(labels, dtype=dtype)
    except (ValueError, OverflowError):
        classes = label_array([])
    if classes.tolist() != labels or labels != sort_labels(labels):
        raise field["classes"].wrong(f"sorted, and of the type {kind}")
    return classes


def decode_policy(field: Field, classes: tuple[Any, ...], counts: Floats) -> Policy:
    costs = decode_costs(field["costs"]).match(classes)
    c, k = len(classes), len(costs.decisions)
    policy = Policy(
        costs,
        classes,
        counts,
        field["priors"].floats(c, least=0, most=1) if field["priors"] else None,
        field["scale"].floats(c, least=0) if field["scale"] else None,
        field["surcharge"].floats(c, k) if field["surcharge"] else None,
        confidence=field["confidence"].number(0, 1),
        wide_ties=field["wide_ties"].flag(),
    )
    if policy.priors is not None and abs(policy.priors.sum() - 1) > 1e-6:
        raise field["priors"].wrong("shares that sum to 1")
    results = tuple(
        ConstraintResult(
            Constraint(item["constraint"].text()),
            *(item[key].number() for key in ("share", "price", "surcharge")),
        )
        for item in field["constraints"].each()
    )
    charged_cells(policy, [result.constraint for result in results])
    return replace(policy, constraints=results, gap=field["gap"].number())


def decode_held_out(field: Field, policy: Policy) -> HeldOut:
    """Read the groups of out-of-fold rows."""
    c, k = policy.true_costs.values.shape
    proba = field["proba"].floats(None, c, least=0, most=1 + 1e-9)
    n = len(proba)
    counts = field["counts"].floats(n, c, least=0)
    if not counts.any():
        raise field["counts"].wrong("above 0 somewhere")
    return HeldOut(
        proba,
        counts,
        {name: values.floats(n) for name, values in field["amounts"].items()},
        field["row_costs"].floats(n, c, k) if field["row_costs"] else None,
        decode_held_out(field["trained"], policy) if field["trained"] else None,
        field["evidence"].floats(c, least=0) if field["evidence"] else None,
        field["rows"].floats(n, least=1e-9) if field["rows"] else None,
    )
