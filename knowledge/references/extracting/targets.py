"""What a reference points at, in either language: a regulation's names, and addresses in it."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import lru_cache

from knowledge.parsing.numbering import ordinal

LONGEST_RANGE = 40  # Of a longer range, only the start and the end are linked.
UNKNOWN = "?"  # Some other regulation, of which the text does not say enough.

Names = tuple[str, ...]
Span = tuple[int, int]

_LAW = re.compile(
    r"(?:\?|法|法律|令|条例|条約|告示|通達|(?:施行|労働安全衛生|人事院)規則|(?<![規細学会社校寮準])則"
    r"|act|law|code|regulations|cfr|usc)$"
)
_NOT_PART_OF_NAME = re.compile(
    r"^[\d_.\- ]+(?=\D{3})|[(【\[][^()【】\[\]]*[)】\]]|[_ ](?:v|ver\.?|r|令和)?[\d._-]+(?:年度?)?版?$"
)


@dataclass(frozen=True)
class Reference:
    text: str
    names: Names  # What the regulation's name may be, longest first. Empty for the regulation that holds the text.
    addresses: tuple[str, ...]  # "" is the whole regulation, and "5+" every 第5条の….
    exception: bool = False
    take: int = 0  # How many of the addresses that exist are meant: the first so many, or below 0 the last. 0 is all.
    one_word_name: bool = False  # "Section 15 of FSMR", "Article 3 of Federal Decree 20": mostly an outside law.
    # For each time that it occurs, where its number stands, or both numbers of a range.
    spans: tuple[tuple[Span, ...], ...] = field(default=(), compare=False)

    @property
    def outside(self) -> bool:
        """Whether it is to a law, an unnamed regulation or a kind of agreement, which nobody expects to find here."""
        name = self.names[0] if self.names else ""
        is_agreement = self.addresses == ("",) and name.endswith(("協定", "協約"))
        return self.one_word_name or is_agreement or bool(_LAW.search(name))


def name_key(name: str) -> str:
    """The form in which names are compared."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold()).replace("規定", "規程")[-100:]


@lru_cache(maxsize=1024)
def names_of(title: str) -> Names:
    """What others may call a regulation: its title, also without a year, a company's name or a remark."""
    title = unicodedata.normalize("NFKC", title[:300])
    bare = re.sub(r"^\S*(?:会社|法人)\S* +|^The ", "", _NOT_PART_OF_NAME.sub("", title).strip())
    names = (name_key(name) for name in (title, bare, *re.findall(r"\(([A-Z]{2,8})\)", title)))
    return tuple(dict.fromkeys(name for name in names if name))


def last_step(number: str) -> tuple[str, int]:
    """An address cut before its last number: 23-2 as ("23-", 2)."""
    prefix = number.rstrip("0123456789")
    return prefix, int(number[len(prefix) :] or 0)


def span(first: str, last: str) -> tuple[str, ...]:
    """Every address from `first` to `last`."""
    if not last:
        return (first,)
    (prefix, low), (last_prefix, high) = last_step(first), last_step(last)
    if last_prefix == first + "-":  # 第5条から第5条の3まで
        prefix, low = last_prefix, 2
    elif prefix != last_prefix:
        if not re.fullmatch(r"[\d-]+", first + last):
            return first, last
        prefix, low, high = "", ordinal(first)[0] + ("-" in first), ordinal(last)[0]
    between = [f"{prefix}{n}" for n in range(low, high + 1)] if high - low <= LONGEST_RANGE else []
    branches = [f"{number}+" for number in between[:-1] if "." not in number]
    return tuple(dict.fromkeys([first, *between, *branches, last]))
