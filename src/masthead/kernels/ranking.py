"""A short list of the best items so far. An insertion is a few vector steps, where a loop would end on a
branch that the processor cannot guess."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from masthead.kernels.lanes import intrinsic

PLACES = 32


def _lanes(order: list[int]) -> Any:
    return ir.VectorType(cgutils.int32_t, PLACES)(order)


@intrinsic
def keep_best(typing_context: Any, items: Any, scores: Any, item: Any, score: Any) -> Any:
    """Insert into arrays of `PLACES`, best first and after any equals, if the score earns a place."""
    if (items, scores) != (types.uint32[::1], types.float32[::1]):
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lists = []
        for kind, array, value in zip(signature.args[:2], arguments[:2], arguments[2:], strict=True):
            vector = ir.VectorType(value.type, PLACES)
            address = builder.bitcast(
                context.make_array(kind)(context, builder, array).data, vector.as_pointer()
            )
            first = builder.insert_element(vector(None), value, cgutils.int32_t(0))
            new, old = (
                builder.shuffle_vector(first, first, _lanes([0] * PLACES)),
                builder.load(address, align=4),
            )
            lists.append(
                (address, old, new, builder.shuffle_vector(old, new, _lanes([PLACES, *range(PLACES - 1)])))
            )
        _, old_scores, new_scores, scores_before = lists[1]
        beaten, follows = (
            builder.fcmp_ordered("<", each, new_scores) for each in (old_scores, scores_before)
        )
        for address, old, new, before in lists:
            builder.store(builder.select(beaten, builder.select(follows, before, new), old), address, align=4)

    return types.none(items, scores, types.uint32, types.float32), emit
