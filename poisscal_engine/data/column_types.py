"""Decide what a column of text cells holds, and ask where it could be read in two ways."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from poisscal_engine.core.arrays import Array, Codes, Mask
from poisscal_engine.core.column_doubts import Question, choice, question_of, reading_notice, with_question
from poisscal_engine.core.notices import Notice, Remedy
from poisscal_engine.core.phrases import SHOWN, listed, named_rows, quoted
from poisscal_engine.data import dates, months, numbers
from poisscal_engine.data.cells import SAMPLE, Cells, blanked, every, matches, normalised, series_cells, text_cells
from poisscal_engine.data.columns import categorical, distinct, in_natural_order
from poisscal_engine.data.source import DateOrder, Decimal, Kind, ReadOptions
from poisscal_engine.data.suppression import Suppression, find_suppression

_FEW_LEVELS = 12  # up to this many values such as '10 mg' are taken for categories
_MOST_CODES = 30  # that one answer offers to treat as missing
_SHORTENED = r"[1-9](?:[.,]\d{1,5})?E\+1[1-9]"  # as Excel saves a number of 12 digits or more
_DOTTED = re.compile(months.DOTTED).fullmatch
_NO_VALUE = r"(?i:na|nan|n/a|#n/a|null|<na>)"
_NO_ID = rf"{_NO_VALUE}|(?i:missing|unknown)|[-–—?]+"


@dataclass(frozen=True)
class Typed:
    """`shown` holds the decimal mark or date order that the column proves, as a reading option."""

    values: Any
    question: Question | None = None
    notices: tuple[Notice, ...] = ()
    shown: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class TextColumn:
    """Trimmed cells. `index` numbers the rows in messages; in a `workbook` some points are the reader's own."""

    name: str
    cells: Cells
    options: ReadOptions
    index: pd.Index
    workbook: bool = False
    sure_points: bool = False

    def typed(self, kind: Kind | None = None) -> Typed:
        """The column as the kind given, or else as the kind that its cells suggest."""
        column = replace(self, cells=blanked(self.cells, ("", ".", *self._codes)))
        return column._typed(kind)

    def stored_as_text(self) -> Typed:
        """A column that its file declares to be text, as a column of numbers becomes after one stray word."""
        typed = self.typed("text")
        levels = series_cells(typed.values.categories)
        if len(levels) <= _FEW_LEVELS or matches(levels, numbers.ANY).mean() < 0.5:
            return typed
        message = f"is stored as text, but holds numbers such as {quoted(levels[len(levels) // 2])}."
        return self._ask("codes_or_numbers", message, self._type_choice("number"), labels_ok=True, text=typed)

    @property
    def _codes(self) -> tuple[str, ...]:
        return (*self.options.missing, *self.options.missing_in.get(self.name, ()))

    @property
    def _last_year(self) -> int:
        return self.options.last_year.get(self.name, dates.LAST_SHORT_YEAR)

    def _typed(self, kind: Kind | None) -> Typed:
        if kind == "text":
            return self._text(*distinct(self.cells))
        cells = blanked(self.cells, numbers.MISSING)
        if kind is None and cells.null_count == len(cells) > self.cells.null_count:
            return self._text(*distinct(self.cells))
        if kind is None and (typed := self._dotted_months(cells)):
            return typed
        if kind != "date" and (typed := self._numbers(cells, declared=kind == "number")):
            return typed
        codes, levels = distinct(cells)
        sizes = np.bincount(codes + 1, minlength=len(levels) + 1)[1:]

        def mostly(fits: Mask) -> bool:
            return bool(fits.any() and (2 * fits.sum() >= len(fits) or 2 * sizes[fits].sum() >= sizes.sum()))

        if kind == "date" or (kind is None and mostly(matches(levels, dates.ANY))):
            return self._dates(codes, levels)
        tidy = normalised(levels, "NFKC")
        if kind == "number" or mostly(matches(tidy, numbers.ANY)):
            return self._awkward_numbers(codes, tidy, declared=kind == "number")
        if len(levels) > _FEW_LEVELS and numbers.looks_measured(tidy):
            message = f"holds numbers with something attached, such as {quoted(levels[0])}, so it was read as text."
            return self._ask("numbers_with_units", message, *self._unit_choice(tidy), labels_ok=True)
        if (starts := self._months(levels)) is not None:
            order = np.argsort(starts, kind="stable")
            return Typed(categorical(np.append(np.argsort(order), -1)[codes], levels.take(order), ordered=True))
        return self._text(*((codes, levels) if cells is self.cells else distinct(self.cells)))

    def _numbers(self, cells: Cells, *, declared: bool) -> Typed | None:
        """None unless every cell is a number under one decimal mark."""
        plain = numbers.plain(cells)
        if plain.whole if plain else numbers.all_match(cells, numbers.WHOLE):
            return self._parsed(cells, ".", plain)
        allowed = (self.options.decimal,) if self.options.decimal else numbers.MARKS
        marks = [
            mark
            for mark in allowed
            if (plain and mark == ".") or numbers.all_match(cells, numbers.pattern(mark, padded=declared))
        ]
        if not marks:
            return None
        mixed = self.workbook and all(pc.any(pc.match_substring(cells, mark)).as_py() for mark in numbers.MARKS)
        if not self.options.decimal and (len(marks) == 2 or mixed):
            doubtful = matches(cells, ".*,.*" if mixed or self.sure_points else ".*[.,].*")
            if doubtful.any():
                return self._ask_decimal(doubtful, "can be read with a decimal point or with a decimal comma")
            marks = list(numbers.MARKS)
        parsed = self._parsed(cells, marks[0], plain)
        if not declared and (twins := numbers.twin_codes(cells, parsed.values)):
            message = f"holds both {_quoted(twins)}, which are one number but may be different codes."
            return self._ask("codes_or_numbers", message, self._type_choice("text"), self._type_choice("number"))
        if not declared and not self.workbook and _shortened(cells):
            message = (
                f"has {self._where(matches(cells, _SHORTENED))}, as a spreadsheet shortens long numbers. If they are "
                "ids, different ones now look alike: save the file again with the column formatted as text."
            )
            return self._ask("shortened_numbers", message, self._type_choice("number"))
        return replace(parsed, shown={"decimal": marks[0]} if len(marks) == 1 else {})

    def _parsed(self, cells: Cells, mark: Decimal, plain: numbers.Plain | None) -> Typed:
        values = plain.values if plain and mark == "." else numbers.parse(cells, mark)
        if not self._codes:
            return Typed(values)
        codes = text_cells(self._codes)
        coded = numbers.parse(codes.filter(matches(codes, numbers.pattern(mark))), mark)  # -99 also means -99.0
        return Typed(np.where(np.isin(values, coded), np.nan, values) if np.isin(coded, values).any() else values)

    def _awkward_numbers(self, codes: Codes, levels: Cells, *, declared: bool) -> Typed:
        levels = (numbers.without_unit(levels) if declared else None) or levels
        cells = levels.take(pc.if_else(codes < 0, None, codes))
        if typed := self._numbers(cells, declared=declared):
            return typed
        fits = matches(levels, numbers.pattern(self.options.decimal) if self.options.decimal else numbers.ANY)
        if not fits.all():
            marks = levels.filter(~fits).to_pylist()[: _MOST_CODES + 1]
            if not declared and (hidden := find_suppression(marks, self._shown_numbers(levels.filter(fits)))):
                return self._ask_suppressed(hidden, codes, levels)
            return self._ask_misfits("number", np.append(~fits, False)[codes], *self._unit_choice(levels))
        if not declared and (padded := matches(cells, numbers.PADDED)).any():
            message = f"has values such as {self._where(padded)}, so it was read as codes, not as numbers."
            plain = Typed(in_natural_order(codes, levels))
            return self._ask("codes_or_numbers", message, self._type_choice("number"), labels_ok=True, text=plain)
        odd = min((~matches(cells, numbers.pattern(mark)) & (codes >= 0) for mark in numbers.MARKS), key=np.sum)
        if odd.any():
            return self._ask_decimal(odd, "cannot be read with the decimal mark that the other rows use")
        return self._numbers(cells, declared=True) or self._text(codes, levels)

    def _shown_numbers(self, levels: Cells) -> Array:
        """Under the decimal mark that makes them whole, if one does: among counts, 1,234 is over a thousand."""
        marks = (self.options.decimal,) if self.options.decimal else numbers.MARKS
        readings = [numbers.parse(levels, mark) for mark in marks if every(levels, numbers.pattern(mark))]
        return min(readings, key=lambda values: np.sum(values % 1), default=np.array([np.nan])).astype(float)

    def _dotted_months(self, cells: Cells) -> Typed | None:
        """Months written 09.2021, which would pass for decimal numbers."""
        top = cells[:SAMPLE].drop_null()
        if not any(_DOTTED(text) for text in top[: len(top) // 10 + 1].to_pylist()):  # spares compiling the pattern
            return None
        if matches(top, months.DOTTED).sum() < 0.9 * len(top):
            return None
        codes, levels = distinct(cells)
        fits = matches(levels, months.DOTTED)
        if not matches(levels, r".*\d{4}").any() or months.read_months(levels.filter(fits).to_pylist()) is None:
            return None
        if not fits.all():
            return self._ask_misfits("date", np.append(~fits, False)[codes], self._type_choice("number"))
        message = f"Column {quoted(self.name)} is read as months, such as {quoted(levels[0])}, not as numbers."
        note = reading_notice("read_as_months", message, self._type_choice("number"))
        return replace(self._dates(codes, levels), notices=(note,))

    def _months(self, levels: Cells, *, declared: bool = False) -> dates.Dates | None:
        texts = levels[: months.MOST + 1].to_pylist()
        return months.read_months(texts, declared=declared, last_year=self._last_year)

    def _dates(self, codes: Codes, levels: Cells) -> Typed:
        if (starts := self._months(levels, declared=True)) is not None:
            return Typed(_by_row(starts, codes))
        orders: list[DateOrder] = ["dmy", "mdy", "ymd"] if every(levels, dates.MAYBE_YEAR_FIRST) else ["dmy", "mdy"]
        if self.options.date_order:
            orders = [self.options.date_order]
        if matches(levels, dates.MAYBE_EITHER_ORDER).any():
            readings = {order: dates.parse(levels, order, self._last_year) for order in orders}
        else:
            readings = dict.fromkeys(orders, dates.parse(levels, orders[0], self._last_year))
        whole = [order for order in orders if not np.isnat(readings[order]).any()]
        if not whole:
            failed = min((np.isnat(reading) for reading in readings.values()), key=np.sum)
            return self._ask_misfits("date", np.append(failed, False)[codes])
        values = readings[whole[0]]
        differs = np.any([readings[order] != values for order in whole], axis=0)
        if differs.any():
            ways = " or ".join(dates.ORDER_NAMES[order] for order in whole)
            return self._ask(
                "ambiguous_date",
                f"has dates that can be read {ways}: {self._where(np.append(differs, False)[codes])}.",
                *(choice(f"Read dates {dates.ORDER_NAMES[order]}", date_order=order) for order in whole),
            )
        notices = []
        shown: dict[str, str] = {"date_order": whole[0]} if len(whole) == 1 else {}
        if (short := matches(levels, dates.SHORT_YEAR)).any():
            centuries = dates.possible_centuries(values[short])
            if len(centuries) > 1 and self.name not in self.options.last_year:
                return replace(self._ask_century(centuries, np.append(short, False)[codes]), shown=shown)
            span = f"{self._last_year - 99} to {self._last_year}"
            notices.append(reading_notice("short_years", f"Two-digit years in {quoted(self.name)} are read as {span}."))
        return Typed(_by_row(values, codes), None, tuple(notices), shown)

    def _text(self, codes: Codes, levels: Cells) -> Typed:
        levels = normalised(levels, "NFC")
        answer = self.options.case.get(self.name)
        if answer != "keep" and (groups := _alike(levels)) is not None:
            by_use = np.lexsort((-np.bincount(codes + 1)[1:], groups))
            usual = levels.take(by_use[np.searchsorted(groups[by_use], groups)])
            if answer is None:
                return self._ask_case(codes, levels, usual)
            levels = usual
        values = in_natural_order(codes, levels)
        doubtful = matches(levels, _NO_ID)
        if self.name in self.options.keep_labels or not doubtful.any():
            return Typed(values)
        notices = []
        if blanks := levels.filter(matches(levels, _NO_VALUE)).to_pylist():
            message = f"In {quoted(self.name)}, {_quoted(blanks)} is kept as a label, not as a missing value."
            notices.append(reading_notice("label_kept", message, *self._label_choices(blanks), warn=True))
        return Typed(with_question(values, self._ask_ids(codes, levels, doubtful)), None, tuple(notices))

    def _ask_ids(self, codes: Codes, levels: Cells, doubtful: Mask) -> Question | None:
        """Rows with no id would make one large cluster. Beside EU and APAC, though, NA is a label like the others."""
        if 2 * matches(levels.filter(~doubtful), "[A-Z]{2,5}").sum() > np.sum(~doubtful):
            doubtful = doubtful & ~matches(levels, "NA")
        if not (words := levels.filter(doubtful).to_pylist()):
            return None
        message = (
            f"Column {quoted(self.name)} has {self._where(np.append(doubtful, False)[codes])}, which would be taken "
            "for a cluster or visit of that name. Say whether it is a label or a missing value."
        )
        notice = reading_notice("label_or_missing", message, *self._label_choices(words), warn=True)
        return Question(notice, labels_ok=True, no_ids=tuple(words))

    def _ask_case(self, codes: Codes, levels: Cells, usual: Cells) -> Typed:
        rare = np.append(pc.not_equal(levels, usual).to_numpy(), False)[codes]
        message = (
            f"Column {quoted(self.name)} has levels that differ only by case, spacing or a full stop: "
            f"{self._where(rare)}, beside {quoted(usual[int(codes[rare][0])])}. Say whether they are the same."
        )
        merge = choice("Merge them", case=self.options.case | {self.name: "merge"})
        keep = choice("Keep them apart", case=self.options.case | {self.name: "keep"})
        question = Question(reading_notice("levels_differ_by_case", message, merge, keep, warn=True))
        return Typed(with_question(in_natural_order(codes, levels), question), question)

    def _ask_decimal(self, rows: Mask, trouble: str) -> Typed:
        return self._ask(
            "ambiguous_number",
            f"has numbers that {trouble}: {self._where(rows)}.",
            choice("Decimal point (1,234.5)", decimal="."),
            choice("Decimal comma (1.234,5)", decimal=","),
        )

    def _ask_century(self, centuries: dict[int, tuple[int, int]], rows: Mask) -> Typed:
        known = self.options.last_year
        return self._ask(
            "ambiguous_century",
            f"has years of two digits, whose century is not clear: {self._where(rows)}. Say which years they are.",
            *(
                choice(str(low) if low == high else f"{low} to {high}", last_year=known | {self.name: last})
                for last, (low, high) in centuries.items()
            ),
        )

    def _ask_suppressed(self, hidden: Suppression, codes: Codes, levels: Cells) -> Typed:
        """Any other words among the numbers are asked about first, since the answer here needs them settled."""
        marked = np.isin(levels.to_numpy(), hidden.codes)
        if (others := ~marked & ~matches(levels, numbers.ANY)).any():
            return self._ask_misfits("number", np.append(others, False)[codes])
        rows = np.append(marked, False)[codes]
        written = pc.unique(self.cells.filter(rows)).to_pylist()
        drop = replace(self._missing_choice(written), label="Leave them out all the same")
        message = (
            f"has {self._where(rows)}, which look like small counts suppressed for privacy. They are the lowest "
            "counts, so leaving them out biases the rate upwards. Put in a value from their range instead."
        )
        answers = replace(hidden, codes=tuple(written)).remedies(self.name, self.options.decimal)
        return self._ask("suppressed_counts", message, *answers, drop)

    def _ask_misfits(self, kind: Kind, rows: Mask, *choices: Remedy) -> Typed:
        misfits = pc.unique(self.cells.filter(rows))
        if len(misfits) <= _MOST_CODES:
            choices = (*choices, self._missing_choice(misfits.to_pylist()))
        message = f"should hold {kind}s, but has {self._where(rows)}. Correct the file, or say how to read it."
        return self._ask(f"not_a_{kind}", message, *choices)

    def _ask(
        self, code: str, message: str, *choices: Remedy, labels_ok: bool = False, text: Typed | None = None
    ) -> Typed:
        if (as_text := self._type_choice("text")) not in choices:
            choices = (*choices, as_text)
        notice = reading_notice(code, f"Column {quoted(self.name)} {message}", *choices, warn=True)
        text = text or (self._text(*distinct(self.cells)) if labels_ok else None)
        if text and text.question:
            return text
        question = Question(notice, labels_ok)
        values = text.values if text else in_natural_order(*distinct(self.cells))
        ids = question_of(values.dtype)
        return Typed(with_question(values, replace(ids, first=question) if ids else question), question)

    def _where(self, rows: Mask) -> str:
        """'“n/a” and “<5” in rows 3 and 9'."""
        values = pc.unique(self.cells.filter(rows))
        places = named_rows(pd.DataFrame(index=self.index), np.flatnonzero(rows))
        return f"{_quoted(values[:SHOWN].to_pylist(), len(values))} in {places}"

    def _type_choice(self, kind: Kind) -> Remedy:
        text = "Keep it as text" if kind == "text" else f"Read it as {kind}s"
        return choice(text, types=self.options.types | {self.name: kind})

    def _unit_choice(self, levels: Cells) -> list[Remedy]:
        possible = self.options.types.get(self.name) != "number" and numbers.without_unit(levels)
        return [self._type_choice("number")] if possible else []

    def _label_choices(self, words: Sequence[str]) -> tuple[Remedy, Remedy]:
        text = f"Keep {quoted(words[0]) if len(words) == 1 else 'them'} as written"
        return self._missing_choice(words), choice(text, keep_labels=(*self.options.keep_labels, self.name))

    def _missing_choice(self, codes: Sequence[str]) -> Remedy:
        known = self.options.missing_in
        text = f"Treat {quoted(codes[0]) if len(codes) == 1 else 'them'} as missing"
        return choice(text, missing_in=known | {self.name: (*known.get(self.name, ()), *codes)})


def _by_row(values: dates.Dates, codes: Codes) -> dates.Dates:
    return np.append(values.astype("datetime64[us]"), np.datetime64("NaT", "us"))[codes]


def _alike(levels: Cells) -> Codes | None:
    """A code for each level, shared by those that differ only by case, spacing or a full stop; None if none do."""
    folded = pc.replace_substring_regex(pc.utf8_rtrim(pc.utf8_lower(normalised(levels, "NFKC")), "."), r"\s\s+", " ")
    if folded.equals(levels) or pc.ascii_upper(folded).equals(levels):  # as ids are, which would be slow to look up
        return None
    groups, texts = distinct(folded)
    return groups if len(texts) < len(levels) and len(texts) < len(pc.unique(levels)) else None


def _shortened(cells: Cells) -> bool:
    return numbers.all_match(cells, f"{_SHORTENED}|{numbers.WHOLE}") and bool(matches(cells, _SHORTENED).any())


def _quoted(texts: Sequence[str], total: int | None = None) -> str:
    return listed([quoted(text if len(text) <= 40 else text[:40] + "…") for text in texts], total)
