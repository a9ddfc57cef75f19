import pytest
from anthropic.types import Usage

from knowledge.models.prices import Price
from knowledge.pricing import cost, price_of


def test_cache_reads_and_writes_have_their_own_prices(db):
    usage = Usage(input_tokens=1000, output_tokens=100, cache_read_input_tokens=10_000, cache_creation_input_tokens=400)
    assert cost(price_of("us.anthropic.claude-sonnet-5-6"), usage) == pytest.approx(0.003 + 0.0015 + 0.003 + 0.0015)


def test_the_longest_match_in_the_table_beats_the_assumptions(db):
    for name, dollars in (("Claude", 7), ("claude-haiku-5", 2)):
        Price.objects.create(model=name, input=dollars, output=0, cache_read=0, cache_write=0)
    assert [price_of(name).input for name in ("claude-haiku-5-5", "claude-sonnet-5-6", "other")] == [2, 7, 5]
