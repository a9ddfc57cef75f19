import io
import json

import pytest
from django.core.management import call_command

from knowledge.access import Reader
from knowledge.errors import Refused


@pytest.fixture
def run(tmp_path):
    """Write the files, import them, and give the reports. The command must fail exactly if a file does."""

    def run(files, *options, into="Rules", paths=None):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        output, refused = io.StringIO(), False
        arguments = [*(str(tmp_path / name) for name in paths or files), "--folder", into, "--json", *options]
        try:
            call_command("import_documents", *arguments, stdout=output, stderr=io.StringIO())
        except Refused:
            refused = True
        reports = [json.loads(line) for line in output.getvalue().splitlines()]
        assert refused == ("failed" in statuses(reports))
        return reports

    return run


def statuses(reports):
    return [report["status"] for report in reports]


def rows(*each):
    return "\n".join(json.dumps(row) for row in each)


def readable(user):
    return {revision.document.key: revision.text for revision in Reader.of(user).revisions()}
