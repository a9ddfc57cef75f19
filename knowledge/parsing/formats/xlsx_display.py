"""A cell's value as Excel displays it under its number format."""

import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

from openpyxl.utils.datetime import WINDOWS_EPOCH, from_excel

from knowledge.parsing.dates import ERAS

TOKEN = re.compile(
    r'(?i)"[^"]*"|[\\_*!].|\[[^\]]*\]|general|G/標準|am/pm|e[+-]|y+|m+|d+|h+|s+|g+|e+|a{3,4}|.', re.DOTALL
)
CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?[\d.]+)\]")
DATE_PART = re.compile(r"(?i)y+|m+|d+|h+|s+|g+|e+|a{3,4}|am/pm|\[(h+|m+|s+)\]")
PLACES = ("0", "#", "?")  # Each stands for one digit.


def display(value: float | str, code: str, epoch: datetime = WINDOWS_EPOCH) -> str:
    sections: list[list[str]] = [[]]
    for token in TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    if isinstance(value, str):
        return "".join(value if token == "@" else _literal(token) for token in sections[-1]) if "@" in code else value
    tokens, signed = _section(value, sections)
    if any(DATE_PART.fullmatch(token) for token in tokens):
        return _date_and_time(value, tokens, epoch)
    number = Decimal(f"{abs(value):.15g}")  # Excel keeps 15 digits.
    text = _fraction(number, tokens) if "/" in tokens and "?" in tokens else _number(number, tokens)
    return ("-" if signed and value < 0 and re.search("[1-9]", text) else "") + text.strip()


def _section(value: float, sections: list[list[str]]) -> tuple[list[str], bool]:
    """The section that applies, and whether it leaves the minus sign to be added."""
    conditions = [next(filter(None, map(CONDITION.fullmatch, tokens)), None) for tokens in sections]
    if any(conditions):
        for tokens, condition in zip(sections, conditions, strict=True):
            if not condition or _comparison(value, float(condition[2])) in condition[1]:
                return tokens, not (condition and condition[0] == "[<0]")
    at = 1 if value < 0 else 2 if value == 0 else 0
    return (sections[at], False) if at < len(sections) and "@" not in sections[at] else (sections[0], True)


def _comparison(value: float, limit: float) -> str:
    return "<" if value < limit else ">" if value > limit else "="


def _literal(token: str) -> str:
    if token.startswith("["):
        return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    return {'"': token[1:-1], "\\": token[1:], "!": token[1:] or "!", "_": "", "*": ""}.get(token[0], token)


def _number(number: Decimal, tokens: list[str]) -> str:
    number *= 100 ** tokens.count("%")
    places = [at for at, token in enumerate(tokens) if token in PLACES]
    if not places:
        general = ("general", "g/標準", "@")
        return "".join(f"{number:f}" if token.lower() in general else _literal(token) for token in tokens)
    if exponent := next((at for at, token in enumerate(tokens) if token.lower() in ("e+", "e-")), 0):
        precision = max(sum(token in PLACES for token in tokens[:exponent]), 1)
        power = Context(precision, ROUND_HALF_UP).plus(number).adjusted() if number else 0
        return f"{_number(number.scaleb(-power), tokens[:exponent])}E{power:+03}"
    point = tokens.index(".") if "." in tokens else len(tokens)
    whole_places, decimal_places = [at for at in places if at < point], [at for at in places if at > point]
    # A comma between digits groups them. One after the digits divides the number by 1,000.
    commas = [at for at, token in enumerate(tokens) if token == "," and at and tokens[at - 1] in (*PLACES, ",")]
    thousands = [at for at in commas if at > places[-1] or max(whole_places, default=0) < at < point]
    number = number.scaleb(-3 * len(thousands))
    number = number.quantize(Decimal(1).scaleb(-len(decimal_places)), ROUND_HALF_UP, Context(prec=400))
    whole, _, decimals = f"{number:f}".partition(".")
    digits = list(whole.lstrip("0").zfill(sum(tokens[at] == "0" for at in whole_places)))
    if len(commas) > len(thousands):
        for at in range(len(digits) - 4, -1, -3):
            digits[at] += ","
    shown = ["" if at in commas else _literal(token) for at, token in enumerate(tokens)]
    for at in reversed(whole_places):
        shown[at] = digits.pop() if digits else ""
    first = min(places[0], point)
    shown[first] = "".join(digits) + shown[first]
    for offset, at in enumerate(decimal_places):
        shown[at] = decimals[offset] if tokens[at] == "0" or decimals[offset:].strip("0") else ""
    return "".join(shown)


def _fraction(number: Decimal, tokens: list[str]) -> str:
    above, _, below = "".join(tokens).partition("/")
    whole = int(number) if re.search(r"[#0]\\? ", above) else 0
    if fixed := re.match(r"[1-9]\d*", below):
        numerator, denominator = round((number - whole) * int(fixed[0])), int(fixed[0])
    else:
        nearest = Fraction(number - whole).limit_denominator(10 ** max(below.count("?"), 1) - 1)
        numerator, denominator = nearest.as_integer_ratio()
    is_whole = numerator % denominator == 0
    text = str(whole + numerator // denominator) if is_whole else f"{whole or ''} {numerator}/{denominator}".strip()
    return text + "".join(_literal(token) for token in tokens if token.startswith('"'))


def _date_and_time(serial: float, tokens: list[str], epoch: datetime) -> str:
    seconds = round(serial * 86400)
    day = from_excel(max(seconds // 86400, 1), epoch)
    moment: datetime = day + timedelta(seconds=seconds % 86400)
    parts = [(at, token.lower()) for at, token in enumerate(tokens) if DATE_PART.fullmatch(token)]
    kinds = ["", *(part.strip("[")[0] for _, part in parts), ""]
    era, letter, start = next(each for each in ERAS if moment.date() >= each[2])
    numbers = {
        "m": moment.month,
        "d": moment.day,
        "h": (moment.hour % 12 or 12) if any(part == "am/pm" for _, part in parts) else moment.hour,
        "s": moment.second,
        "e": moment.year - start.year + 1 if "g" in kinds else moment.year,
    }
    names = {"yy": "%y", "yyyy": "%Y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "am/pm": "%p"}
    shown = [_literal(token) for token in tokens]
    for position, (at, part) in enumerate(parts, 1):
        if part in names:
            shown[at] = moment.strftime(names[part])
        elif part[0] == "[":
            shown[at] = f"{seconds // {'h': 3600, 'm': 60, 's': 1}[part[1]]:0{len(part) - 2}}"
        elif part[0] == "g":
            shown[at] = {"g": letter.upper(), "gg": era[0]}.get(part, era)
        elif part[0] == "a":
            shown[at] = "月火水木金土日"[moment.weekday()] + ("曜日" if part == "aaaa" else "")
        else:
            is_minute = part[0] == "m" and (kinds[position - 1] == "h" or kinds[position + 1] == "s")
            shown[at] = f"{moment.minute if is_minute else numbers.get(part[0], moment.year):0{min(len(part), 2)}}"
    return "".join(shown).strip()
