"""How reading and splitting scale with a file's length, and whether public files give their known contents.

Usage: python -m benchmarks.parsing [DATA]    (docs/benchmarks.md lists the files that DATA holds)
"""

import gc
import json
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from django.conf import settings

from knowledge.parsing.formats import read
from knowledge.parsing.splitting import Part, split
from tests.knowledge.parsing.formats import samples

SENTENCE = "従業員は、所属長の承認を得て、年次有給休暇を取得することができる。"
MAIN_ARTICLES = {"322AC": 124, "403AC": 79, "415AC": 185, "419AC": 21}


def articles(count: int, form: str) -> str:
    return "".join(form.format(number=number, text=SENTENCE) for number in range(1, count + 1))


def rows(count: int) -> list[list[object]]:
    return [["区分", "内容", "金額"], *([f"区分{number}", SENTENCE, number] for number in range(count))]


def pages(count: int) -> bytes:
    table = samples.ruled([["区分", "金額"], ["国内", "9,000円"]], y=500)
    texts = articles(count, "第{number}条 {text}\n").splitlines()
    return samples.pdf(*(samples.lines(*texts[at : at + 20]) + table for at in range(0, count, 20)))


LAW = (
    "<Article><ArticleTitle>第{number}条</ArticleTitle>"
    "<Paragraph><ParagraphSentence><Sentence>{text}</Sentence></ParagraphSentence></Paragraph></Article>"
)
FILES: dict[str, Callable[[int], str | bytes]] = {
    "md": lambda count: articles(count, "## 第{number}条\n\n{text}<!-- 案 -->\n\n"),
    "txt": lambda count: articles(count, "第{number}条 {text}\n"),
    "html": lambda count: articles(count, "<h2>第{number}条</h2><!-- 案 --><p>{text}</p>"),
    "jsonl": lambda count: "\n".join(json.dumps({"id": number, "text": SENTENCE}) for number in range(count)),
    "xml": lambda count: f"<Law><LawBody><LawTitle>法</LawTitle>{articles(count, LAW)}</LawBody></Law>",
    "csv": lambda count: "\n".join(",".join(map(str, row)) for row in rows(count)),
    "xlsx": lambda count: samples.workbook(rows(count)),
    "docx": lambda count: samples.word(articles(count, samples.paragraph("第{number}条 {text}"))),
    "pdf": lambda count: pages(count // 4),
}


def sections(name: str, data: bytes) -> list[Part]:
    return [part for draft in read(name, data) for part in split(draft.text, draft.title)]


def seconds(suffix: str, content: str | bytes, repeats: int) -> float:
    data = content.encode() if isinstance(content, str) else content
    gc.collect()
    start = time.process_time()
    for _ in range(repeats):
        sections(f"sample.{suffix}", data)
    return (time.process_time() - start) / repeats


def known_contents(data: Path) -> Iterator[tuple[str, bool]]:
    def parts(pattern: str) -> list[Part]:
        path = next(data.glob(pattern))
        return sections(path.name, path.read_bytes())

    def main_articles(found: list[Part]) -> list[str]:
        main = (part for part in found if not any(label.startswith("附") for label in part.trail))
        return [part.number for part in main if part.number[:1].isdigit()]

    def text(found: list[Part], number: str) -> str:
        return "\n".join(paragraph for part in found if part.number == number for paragraph in part.paragraphs)

    for law, count in MAIN_ARTICLES.items():
        yield f"{law}: {count} articles", len(main_articles(parts(f"egov/{law}*"))) == count
    rules, word = parts("office/mhlw_*"), parts("office/auto_numbered_*")
    yield "model work rules: articles 1 to 70, each once", main_articles(rules) == [str(n) for n in range(1, 71)]
    yield "model work rules: leave table", "| 10日 | 11日 | 12日 | 14日 | 16日 | 18日 | 20日 |" in text(rules, "23")
    yield "Word: automatic numbers", main_articles(word) == ["1", "2", "3"]
    yield "Word: tracked changes", "① 有給休暇は年20日とする。" in text(word, "2")
    yield "Word: merged cell", "| 国内 | 一般 | 9,000円 |" in text(word, "2")
    sheet = text(parts("office/merged_hidden_*"), "")
    yield "Excel: as displayed", "| 12,000円 | 15% |" in sheet and "| 国内 | NA |" in sheet and "非表示" not in sheet
    others = [*data.glob("office/gif_*"), *data.glob("handbook_*/**/*.md")]
    yield f"{len(others)} other files give sections", all(sections(path.name, path.read_bytes()) for path in others)


def main() -> None:
    settings.configure(USE_I18N=False)
    for suffix, build in FILES.items():
        files = build(800), build(8000)
        # Equal work in turns, so that a busy moment cannot favour either length.
        rounds = [(seconds(suffix, files[0], 10), seconds(suffix, files[1], 1)) for _ in range(5)]
        short, long = map(min, zip(*rounds, strict=True))
        print(f"{suffix:6} {short:6.3f} s  ten times as long: {long:6.3f} s  ratio {long / short:4.1f}", flush=True)
    if len(sys.argv) > 1:
        for claim, holds in known_contents(Path(sys.argv[1])):
            print("ok  " if holds else "FAIL", claim)


if __name__ == "__main__":
    main()
