"""Choosing a small tree's rules when constraints must hold on them.

Rules that were chosen for a bound meet it only just. If on the folds they just miss it, the next
step is a whole rule, and a small tree may collapse to one decision. So rules that aim a little
beyond the bound are tried too.
"""

from collections.abc import Callable
from contextlib import suppress

from costhull._errors import InputError
from costhull._types import Ints
from costhull.decisions import HeldOut, Policy, constrain

# The shares of each constraint's leeway that are given up, in turn.
_MARGINS = (0.0, 0.03, 0.07, 0.15, 0.3, 0.5, 0.65, 0.8, 0.9)

# The held-out summary of the trees as a policy would simplify them, and the final tree's stops.
Simplified = tuple[HeldOut, Ints]


def choose_rules(
    aimed: Policy, held_out: HeldOut, simplified: Callable[[Policy], Simplified]
) -> Simplified:
    """Return the simplification that is cheapest once it keeps the constraints of `aimed`.

    `aimed` is the policy that keeps them on `held_out`, the summary of the full trees.
    """
    constraints = [result.constraint for result in aimed.constraints]
    least, best = float("inf"), simplified(aimed)
    for margin in _MARGINS:
        with suppress(InputError):
            aim = constrain(aimed, constraints, held_out, spare=margin) if margin else aimed
            rules = simplified(aim) if margin else best
            cost = _cost(constrain(aimed, constraints, rules[0]), rules[0])
            if cost < least:
                least, best = cost, rules
            # Rules that needed no push are not helped by a wider margin.
            if cost <= _cost(aim, rules[0]):
                break
    return best


def _cost(policy: Policy, held_out: HeldOut) -> float:
    """Add the folds' cost to the final tree's own, as either may be the one that collapses."""
    assert held_out.trained is not None
    return policy.held_out_cost(held_out)[0] + policy.held_out_cost(held_out.trained)[0]
