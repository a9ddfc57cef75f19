"""How many files state the day on which they take effect, and how long finding it takes.

Usage: python -m benchmarks.dates DIRECTORY [SAMPLE_SIZE [SEED]]    (the sample is printed with its quotes)
"""

import random
import sys
import time
from pathlib import Path

from django.conf import settings

from knowledge.errors import Refused
from knowledge.parsing.effective_dates import stated_date
from knowledge.parsing.formats import read


def text_of(path: Path) -> str:
    try:
        return "\n\n".join(draft.text for draft in read(path.name, path.read_bytes()))
    except Refused:
        return ""


def main(directory: str, sample_size: str = "0", seed: str = "0") -> None:
    settings.configure(USE_I18N=False)
    texts = {path: text_of(path) for path in sorted(Path(directory).rglob("*")) if path.is_file()}
    start = time.process_time()
    found = {path: stated_date(text) for path, text in texts.items()}
    seconds = time.process_time() - start
    for path in sorted(random.Random(int(seed)).sample(list(found), min(int(sample_size), len(found)))):
        print(path.name, *((stated.day, stated.quote, *stated.others) if (stated := found[path]) else ["-"]), sep="\t")
    dated = [stated for stated in found.values() if stated]
    print(f"{len(texts)} files, {sum(not text for text in texts.values())} unreadable")
    print(f"{len(dated)} state a day, {sum(bool(stated.others) for stated in dated)} with other days")
    print(f"{seconds:.2f} s for {sum(map(len, texts.values())):,} characters, without reading the files")


if __name__ == "__main__":
    main(*sys.argv[1:])
