import json

from knowledge.access import Reader


def statuses(reports):
    return [report["status"] for report in reports]


def rows(*each):
    return "\n".join(json.dumps(row) for row in each)


def readable(user):
    return {revision.document.key: revision.text for revision in Reader.of(user).revisions()}
