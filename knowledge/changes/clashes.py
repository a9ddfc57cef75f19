"""Files of one batch that give one document different wordings, with nothing to say which is the newer."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

from django.utils.translation import gettext as _

from knowledge.changes import editions
from knowledge.changes.questions import Choices
from knowledge.changes.reports import Option, Report, failure, has_changes


class _Edition(NamedTuple):
    position: int
    name: str
    digest: str
    day: str
    dated: bool  # By the file itself.
    new: bool


def clashes(reports: Mapping[int, Report]) -> Iterator[tuple[int, Report]]:
    """A new report for each file that is caught in a clash. The first of each clash asks which to use."""
    by_document = defaultdict(list)
    for position, report in sorted(reports.items()):
        for each in report["documents"] if "digest" in report else ():
            facts = report["digest"], each["effective"], bool(each["dated_by"]), has_changes(report)
            by_document[each["id"]].append(_Edition(position, editions.stem(report["path"]), *facts))
    for files in {tuple(files): None for files in by_document.values() if len(files) > 1}:
        if all(_in_order(*pair) for pair in combinations(files, 2)):
            continue
        paths = {each.position: reports[each.position]["path"] for each in files}
        message = _("These files are different wordings of one document: %s. Use one of them.") % ", ".join(
            paths.values()
        )
        options = [
            Option(label=_("Use %s") % path, answers={str(other): Choices(skip=other != chosen) for other in paths})
            for chosen, path in paths.items()
        ]
        options.append(
            Option(label=_("They are different documents"), answers={str(n): Choices(new=True) for n in paths})
        )
        for position, path in paths.items():
            yield position, failure(path, message, options if position == files[0].position else [])


def _in_order(first: _Edition, second: _Edition) -> bool:
    if first.digest == second.digest or not (first.new or second.new):
        return True
    for older, newer in ((first, second), (second, first)):
        if editions.is_older(older.name, newer.name):
            return older.day <= newer.day
    by_dates = first.dated and second.dated and first.day != second.day
    return by_dates and not (editions.extends(first.name, second.name) and editions.differ(first.name, second.name))
