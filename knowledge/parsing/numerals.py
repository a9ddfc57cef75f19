"""Reads and writes numerals: Arabic, kanji, Roman, and the list styles that Word names."""

import re
import unicodedata
from decimal import Decimal

from kanjize import number2kanji
from roman_numerals import RomanNumeral

KANJI = "〇一二三四五六七八九"
KANJI_TO_ARABIC = str.maketrans(KANJI, "0123456789")
SMALL_UNITS = {"十": 10, "百": 100, "千": 1000}
LARGE_UNITS = {"万": 10**4, "億": 10**8}
ROMAN_LETTERS = {"I": 1, "V": 5, "X": 10}
DIGITS = {
    "decimalFullWidth": "０１２３４５６７８９",
    "decimalFullWidth2": "０１２３４５６７８９",
    "ideographDigital": KANJI,
    "japaneseDigitalTenThousand": KANJI,
}
SERIES = {
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
    "decimalEnclosedParen": "⑴⑵⑶⑷⑸⑹⑺⑻⑼⑽⑾⑿⒀⒁⒂⒃⒄⒅⒆⒇",
    "decimalEnclosedFullstop": "⒈⒉⒊⒋⒌⒍⒎⒏⒐⒑⒒⒓⒔⒕⒖⒗⒘⒙⒚⒛",
    "aiueoFullWidth": "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン",
    "aiueo": "ｱｲｳｴｵｶｷｸｹｺｻｼｽｾｿﾀﾁﾂﾃﾄﾅﾆﾇﾈﾉﾊﾋﾌﾍﾎﾏﾐﾑﾒﾓﾔﾕﾖﾗﾘﾙﾚﾛﾜｦﾝ",
    "irohaFullWidth": (
        "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテアサキユメミシヱヒモセスン"
    ),
    "iroha": "ｲﾛﾊﾆﾎﾍﾄﾁﾘﾇﾙｦﾜｶﾖﾀﾚｿﾂﾈﾅﾗﾑｳヰﾉｵｸﾔﾏｹﾌｺｴﾃｱｻｷﾕﾒﾐｼヱﾋﾓｾｽﾝ",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ideographZodiac": "子丑寅卯辰巳午未申酉戌亥",
}


# Reading is done here because the libraries reject slips such as IIII and 二三十, which must not stop an import.
def value(printed: str) -> int:
    """The value of 23, ２３, 二十三, 二三 or XXIII."""
    if printed[0] in ROMAN_LETTERS:
        letters = [ROMAN_LETTERS[letter] for letter in printed]
        return sum(-n if n < after else n for n, after in zip(letters, [*letters[1:], 0], strict=True))
    return int(printed if printed.isdecimal() else amount(printed))


def amount(printed: str) -> Decimal:
    """The value of 12,000, １２０００, 1.2万, 1万2千 or 一万二千."""
    digits = unicodedata.normalize("NFKC", printed).replace(",", "").translate(KANJI_TO_ARABIC)
    total = group = pending = Decimal(0)
    for token in re.findall(r"[\d.]+|.", digits):
        if token in LARGE_UNITS:
            total, group, pending = total + (group + pending) * LARGE_UNITS[token], Decimal(0), Decimal(0)
        elif token in SMALL_UNITS:
            group, pending = group + (pending or 1) * SMALL_UNITS[token], Decimal(0)
        else:
            pending = Decimal(token)
    return total + group + pending


def numeral(number: int, style: str) -> str:
    """The number in one of Word's list styles, or in Arabic digits where that style cannot show it."""
    if style == "none":
        return ""
    if style in DIGITS:
        return str(number).translate(str.maketrans("0123456789", DIGITS[style]))
    if 0 < number <= len(SERIES.get(style, "")):
        return SERIES[style][number - 1]
    if 0 < number < 4000:
        if style in ("japaneseCounting", "chineseCounting", "taiwaneseCounting"):
            return number2kanji(number)
        if style in ("upperRoman", "upperLetter", "lowerRoman", "lowerLetter"):
            laps, letter = divmod(number - 1, 26)
            text = str(RomanNumeral(number)) if style.endswith("Roman") else chr(ord("A") + letter) * (laps + 1)
            return text if style.startswith("upper") else text.lower()
    return f"{number:02}" if style == "decimalZero" else str(number)
