"""Amounts in running text, such as 9,000円, 九千円 or "20 days", each with the words that say what it is about."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from knowledge.parsing.headings import caption
from knowledge.parsing.numerals import amount

SHORT = 400  # Characters. All of a section this short is on one subject, as a question and its answer are.
_UNITS = {
    "円": "円|yen|jpy|¥",
    "$": r"ドル|dollars?|usd|\$",
    "€": "ユーロ|euros?|eur|€",
    "£": "pounds?|gbp|£",
    "日": "営業日|労働日|日|(?:working |business |calendar )?days?",
    "時間": "時間|hours?",
    "分": "分(?!の)|minutes?",
    "週": "週|weeks?",
    "か月": "[かカヵヶケ箇]月|months?",
    "年": "年(?!度)|years?",
    "歳": "歳|才",
    "%": "%|パーセント|percent|per cent",
    "割": "割",
    "回": "回|times",
    "km": "km|キロ|kilomet(?:re|er)s?",
}
_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_NAMED = {word: n for n, word in enumerate(_WORDS, 1)} | {"fourteen": 14, "fifteen": 15, "twenty": 20, "thirty": 30}
_DIGITS = r"[0-9]{1,12}(?:,[0-9]{3}){0,4}(?:\.[0-9]{1,4})?"
_NUMBER = (
    rf"(?:{_DIGITS}[百千万億]{{1,2}}){{1,3}}(?:{_DIGITS})?|{_DIGITS}"
    rf"|[一二三四五六七八九十百千][〇一二三四五六七八九十百千万億]{{0,12}}|(?<![a-z-])(?:{'|'.join(_NAMED)})"
)
_FIGURE = re.compile(
    rf"(?<![\d.第])(?:(?P<sign>[¥$€£]|\b(?:jpy|usd|eur|gbp) )(?P<price>{_NUMBER})"
    rf"|(?P<number>{_NUMBER})[ -]?(?P<unit>{'|'.join(_UNITS.values())})(?![a-z]))",
    re.IGNORECASE | re.ASCII,
)
_UNIT = re.compile("|".join(f"({spellings})" for spellings in _UNITS.values()))
_BEFORE_A_DATE = re.compile(r"(?:[\d一二三四五六七八九十毎翌当同]月 ?|明治|大正|昭和|平成|令和|\d時) ?$")
_SENTENCE = re.compile(r"(?<=[。\n])|(?<=[.;] )")
_TERM = re.compile(r"[一-龥々]{2,12}|[ァ-ヶー]{2,12}|[a-z]{3,20}")
# Words that any rule may have, and that so say nothing of its subject.
COMMON = frozenset(
    """従業員 労働者 労働 社員 職員 会社 本人 場合 規定 規程 規則 就業 以内 以上 以下 未満 以前 以後 以降 上限 限度 最大
    原則 支給 付与 取得 申請 提出 届出 承認 許可 必要 期間 期限 日間 時間 日数 金額 月額 日額 休暇 手当 費用 勤務 業務
    所定 当該 前項 前条 次条 各号 対象 利用 使用 所属長 上長 質問 回答 何日 日前 万円 千円 事前 連続 変更 方法 手続 制度
    the and for are any all can may must shall will not per with within from each every than more less least most that
    this their they you your have has how many much what when who which does get receive take taken give given after
    before into under over day week month year hour minute yen dollar employee staff company policy rule article section
    leave allowance paid pay request working business calendar limit maximum question answer need needed one two three
    """.split()  # noqa: SIM905
)


class Stated(NamedTuple):
    key: str
    text: str
    sentence: str
    subject: list[str]


def figures(label: str, paragraphs: Sequence[str], whole: bool = True) -> Iterator[Stated]:
    """With `whole`, the sentences of a short section that state no amount count towards the subject of the others."""
    text = unicodedata.normalize("NFKC", "\n".join(paragraphs))
    if not _FIGURE.search(text):
        return
    sentences = {sentence.strip(): dict(_amounts(sentence)) for sentence in _SENTENCE.split(text)}
    around = [each for each in sentences if not sentences[each]] if whole and len(text) <= SHORT else []
    shared = terms(" ".join([caption(label), *around]))
    for sentence, amounts in sentences.items():
        subject = list(dict.fromkeys([*terms(sentence), *shared]))[:40] if amounts else []
        yield from (Stated(key, words, sentence, subject) for key, words in amounts.items())


def terms(text: str) -> list[str]:
    """The words of a text that may tell its subject."""
    words = _TERM.findall(_FIGURE.sub(" ", unicodedata.normalize("NFKC", text)).lower())
    return [stem for word in words if word not in COMMON and (stem := word.removesuffix("s")) not in COMMON]


def is_money(key: str) -> bool:
    return key.endswith(("円", "$", "€", "£"))


def _amounts(sentence: str) -> Iterator[tuple[str, str]]:
    for match in _FIGURE.finditer(sentence):
        printed = (match["price"] or match["number"]).lower()
        spelling = _UNIT.match((match["sign"] or match["unit"]).lower())
        unit = list(_UNITS)[(spelling.lastindex or 1) - 1] if spelling else ""
        value = _NAMED.get(printed) or amount(printed)
        before = sentence[max(0, match.start() - 4) : match.start()]
        if not (unit in ("日", "年", "分") and (_BEFORE_A_DATE.search(before) or value > 1900)):
            yield (f"{float(value) * 10:.15g}%" if unit == "割" else f"{float(value):.15g}{unit}"), match[0]
