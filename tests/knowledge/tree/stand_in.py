"""Stand-ins for the model that writes guides."""

import json
import re
from hashlib import sha256


def asked(request):
    return json.loads(request["messages"][0]["content"])


def reply(request, words):
    """A well-formed reply that has `words` in every field."""
    cards = {
        str(item["n"]): {"line": f"card {words}", "words": [f"everyday {words}"]} for item in asked(request)["items"]
    }
    return json.dumps({"label": f"label {words}", "guide": f"guide {words}", "cards": cards}, ensure_ascii=False)


def sensitive(request):
    """Any change in the input changes the reply, so no call above it is ever saved. Guides are of full length."""
    return reply(request, (sha256(request["messages"][0]["content"].encode()).hexdigest() * 3)[:144])


def gossiping(request):
    """Repeats every marker word (zq…) that it was shown, in every field."""
    return reply(request, " ".join(sorted(set(re.findall(r"zq[a-z]+", request["messages"][0]["content"])))))
