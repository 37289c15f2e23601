"""What every estimator keeps in a model file: its classes, and how it decides."""

from dataclasses import replace
from typing import Any

import numpy as np

from costhull._inputs import label_array, sort_labels
from costhull._types import Array, Floats
from costhull.data.rows import MAX_CLASSES
from costhull.decisions import (
    Calibration,
    Constraint,
    ConstraintResult,
    HeldOut,
    Policy,
    charged_cells,
)
from costhull.model import Fitted, Wrapped
from costhull.persist._field import Field, compact
from costhull.persist._parameters import decode_costs, encode_costs

_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_NUMBER_TYPES = ("bool", "float16", "float32", "float64", *_INTEGERS)


def encode_fitted(model: Fitted) -> dict[str, Any]:
    """Write the classes, the policy and any out-of-fold summary."""
    policy, held_out, dtype = model.policy, model.held_out, model.classes.dtype
    return {
        "classes": model.classes.tolist(),
        "class_type": {"O": "object", "U": "text"}.get(dtype.kind, dtype.name),
        "class_counts": compact(model.class_counts),
        "policy": {
            "costs": encode_costs(policy.costs),
            **{
                key: None if getattr(policy, key) is None else getattr(policy, key).tolist()
                for key in ("priors", "scale", "surcharge")
            },
            "constraints": [
                vars(result) | {"constraint": str(result.constraint)}
                for result in policy.constraints
            ],
            "gap": policy.gap,
            "confidence": policy.confidence,
            "wide_ties": policy.wide_ties,
        },
        "held_out": held_out and encode_held_out(held_out, policy),
        "expects_row_costs": model.on_row_costs,
    }


def decode_fitted(field: Field) -> Fitted:
    """Read what `encode_fitted` wrote, for the caller to give a forecaster. Nothing is solved."""
    classes = _decode_classes(field)
    counts = field["class_counts"].floats(len(classes), least=0)
    if np.count_nonzero(counts) < 2:
        raise field["class_counts"].wrong("above 0 for two classes or more")
    policy = _decode_policy(field["policy"], tuple(classes.tolist()), counts)
    return Fitted(
        classes,
        counts,
        Wrapped(None, classes.tolist()),
        policy,
        policy.priors,
        has_costs=field["parameters"].value.get("costs") is not None,
        held_out=decode_held_out(field["held_out"], policy) if field["held_out"] else None,
        on_row_costs=field["expects_row_costs"].flag(),
    )


def decode_calibration(field: Field, n_classes: int) -> Calibration | None:
    """Read a calibration's numbers, or null."""
    if not field:
        return None
    return Calibration(
        field["floor"].number(1e-300, 1e3),
        field["power"].number(0, 1e3),
        tuple(field["bias"].floats(n_classes, least=-1e6, most=1e6).tolist()),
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


def _decode_policy(field: Field, classes: tuple[Any, ...], counts: Floats) -> Policy:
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


def encode_held_out(held_out: HeldOut, policy: Policy) -> dict[str, Any]:
    """Write a summary. One that came from a file of version 1 has yet to be pooled."""
    held_out = held_out.pooled(policy)
    return {
        "proba": held_out.proba.tolist(),
        "counts": compact(held_out.counts),
        "amounts": {name: compact(values) for name, values in held_out.amounts.items()},
        "row_costs": None if held_out.row_costs is None else compact(held_out.row_costs),
        "trained": held_out.trained and encode_held_out(held_out.trained, policy),
        "evidence": None if held_out.evidence is None else held_out.evidence.tolist(),
        "rows": None if held_out.rows is None else compact(held_out.rows),
    }


def decode_held_out(field: Field, policy: Policy) -> HeldOut:
    """Read what `encode_held_out` wrote."""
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
