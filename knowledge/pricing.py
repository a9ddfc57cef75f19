"""Tokens into dollars."""

from typing import TYPE_CHECKING

from knowledge.models.prices import Price

if TYPE_CHECKING:
    from anthropic.types import Usage

# Assumptions, for as long as the table says nothing of a model.
ASSUMED = tuple(
    Price(model=family, input=dollars, output=dollars * 5, cache_read=dollars / 10, cache_write=dollars * 1.25)
    for family, dollars in {"haiku": 1.0, "sonnet": 3.0, "opus": 5.0}.items()
)


def price_of(model: str) -> Price:
    """An unknown model is priced as the dearest family, so that spending limits still hold."""
    for table in (Price.objects.all(), ASSUMED):
        if matches := [price for price in table if price.model.lower() in model.lower()]:
            return max(matches, key=lambda price: len(price.model))
    return ASSUMED[-1]


def cost(price: Price, usage: "Usage") -> float:
    return (
        usage.input_tokens * price.input
        + usage.output_tokens * price.output
        + (usage.cache_read_input_tokens or 0) * price.cache_read
        + (usage.cache_creation_input_tokens or 0) * price.cache_write
    ) / 1_000_000
