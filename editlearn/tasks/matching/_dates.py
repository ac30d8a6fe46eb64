"""Dates in one spelling, so that they are compared as dates."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import product

from dateutil.parser import parse

from ...runtime._arrays import numbered

_YEAR, _SIGN = r"(?:1[5-9]|20)\d\d", "[-/.]"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
# The parser takes almost any number for a date, so it is given only these.
_FORMS = (
    rf"{_YEAR}{_SIGN}\d\d?{_SIGN}\d\d?",
    rf"\d\d?{_SIGN}\d\d?{_SIGN}{_YEAR}",
    rf"\d\d?/\d\d?/\d\d|\d\d{_SIGN}\d\d{_SIGN}\d\d",
    rf"{_DAY}[-/. ]*{_MONTH}[-/, ]*(?:{_YEAR}|\d\d)",
    rf"{_MONTH} {_DAY},? {_YEAR}",
)
_DATE = re.compile(
    rf"(?<![\w./-])({'|'.join(_FORMS)})(?:[ T]00:00(?::00)?Z?\b|T(?=\d)|(?![\w/-]|\.\d))",
    re.IGNORECASE | re.ASCII,
)
_HINT = re.compile(
    r"\d[-/.]\d\d?[-/.]\d|\d(?:,? \d{4}|\w{0,2}[-/. ]*[JFMASONDjfmasond][A-Za-z]{2})"
)
_FULL_YEAR = re.compile(r"\d{4}")


def respell_dates(columns: list[list[str]]) -> list[list[str]]:
    """Write the dates in one field of some tables as 19911230.

    Whether the day comes first is settled for each table: by the dates that can be read in only one
    way, and then by those that the tables would share. So is the century of a short year.
    If that leaves it open which dates are equal, the fifth of June equals the sixth of May.
    """
    found = [
        {date for text in {*column} if _HINT.search(text) for date in _DATE.findall(text)}
        for column in columns
    ]
    if not any(found):
        return columns

    def doubts(orders: tuple[bool, ...]) -> tuple[int, float]:
        sides = zip(found, orders, strict=True)
        read = [_read(date, day_first) for dates, day_first in sides for date in dates]
        # One more shared date is too little to believe that two tables differ in their order.
        days = len({day[2:] for day, _ in read}) + 1.5 * (len({*orders}) > 1)
        return sum(is_forced for _, is_forced in read), days

    doubted = {orders: doubts(orders) for orders in product((True, False), repeat=len(columns))}
    books, *others = (
        [{d: _read(d, order)[0] for d in dates} for dates, order in zip(found, orders, strict=True)]
        for orders, doubt in doubted.items()
        if doubt == min(doubted.values())
    )
    if any(_equals(other) != _equals(books) for other in others):
        books = [{date: _unordered(day) for date, day in book.items()} for book in books]
    full = {day[2:]: day for book in books for d, day in sorted(book.items()) if _has_century(d)}

    def respell(text: str, book: dict[str, str]) -> str:
        def spell(match: re.Match[str]) -> str:
            date, day = match[1], book.get(match[1], match[1])
            return (day if _has_century(date) else full.get(day[2:], day)) + " "

        return _DATE.sub(spell, text).rstrip() if book else text

    return [[respell(t, book) for t in column] for column, book in zip(columns, books, strict=True)]


def _equals(books: list[dict[str, str]]) -> list[int]:
    """Return for each date the first that is the same day."""
    return numbered(day[2:] for book in books for day in book.values()).tolist()


def _unordered(day: str) -> str:
    return day[:4] + "".join(sorted((day[4:6], day[6:]))) if day.isdigit() else day


def _has_century(date: str) -> bool:
    return bool(_FULL_YEAR.search(date))


@lru_cache(2**17)
def _read(date: str, day_first: bool) -> tuple[str, bool]:
    """Return a date's digits, or itself if it is none; and whether it needed the other order."""
    first = re.split(_SIGN, date)[0]
    has_order = len(first) < 3 and not re.search("[A-Za-z]", date)
    try:
        day = parse(date, dayfirst=day_first and len(first) != 4)
    except (ValueError, OverflowError):
        return date, False
    year = day.year if _has_century(date) else 2000 + day.year % 100  # the parser asks the clock
    is_forced = has_order and int(first) != (day.day if day_first else day.month)
    return f"{year}{day.month:02}{day.day:02}", is_forced
