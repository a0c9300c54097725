"""What the appendices leave out: whatever has been said already, and checks that could show nothing."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from poisscal_engine.core.notices import Notice
from poisscal_engine.document.blocks import Banner, Block, Cell, Facts, Figure, Paragraph, Section, Table
from poisscal_engine.document.walk import blocks_in, changed
from poisscal_engine.pipeline.stages import Outcome
from poisscal_engine.report.opening import OFFERS
from r_crosscheck.compare import ERROR_TABLE, MODEL_TABLE

_LONG_NOTE = 100  # characters; a shorter one gives a unit or a limit, and stays with each table that it is true of


def informative(section: Section, outcome: Outcome) -> Section:
    """Less the calibration checks that the model forces to pass, and with the verification's tables made short."""
    if section.key.startswith("verification-"):
        return changed(section, partial(_verification_table, section.key))
    calibration = outcome.calibration
    if not (calibration and calibration.uninformative and section.key.startswith("calibration-")):
        return section
    if section.key == "calibration-curves" and not any(isinstance(one, Figure) for one in blocks_in([section])):
        return replace(section, blocks=())
    if section.key == "calibration-groups" and calibration.shown.uninformative:
        return replace(section, blocks=())
    return changed(section, lambda block: None if isinstance(block, Table) and _is_forced(block) else block)


def _is_forced(table: Table) -> bool:
    """Every group is marked so. The last of several rows is their total."""
    groups = table.rows[:-1] or table.rows
    return bool(groups) and all("uninformative" in row for row in groups)


def _verification_table(key: str, block: Block) -> Block | None:
    """Both sides' values are kept for the fit; of the other tables, the verdict lists any value that differs."""
    if not isinstance(block, Table):
        return block
    if key == "verification-values":
        if block.title not in (MODEL_TABLE, ERROR_TABLE):
            return None
        kept = [at for at, column in enumerate(block.columns) if column.title != "R's is from"]  # a table of its own
        rows = tuple(tuple(row[at] for at in kept) for row in block.rows)
        return replace(block, columns=tuple(block.columns[at] for at in kept), rows=rows)
    if key in ("verification-sources", "verification-tolerances"):
        alike: dict[tuple[Cell, ...], list[str]] = {}
        for name, *rest in block.rows:
            alike.setdefault(tuple(rest), []).append(str(name))
        return replace(block, rows=tuple(("; ".join(names), *rest) for rest, names in alike.items()))
    return block


def said_once(sections: Iterable[Section], earlier: Iterable[Block]) -> Iterator[Section]:
    """Without any verdict, notice, paragraph, figure or long note that `earlier` or a section before holds."""
    said: set[object] = set()

    def is_new(key: object) -> bool:
        new = key not in said
        said.add(key)
        return new

    def unsaid(block: Block) -> Block | None:
        match block:
            case Notice():
                return block if is_new(block.message.partition(OFFERS)[0]) else None
            case Banner():
                return block if is_new(block) else None
            case Paragraph():
                return block if is_new(block.text) else None
            case Figure():
                return block if is_new((block.title, *_marks(block))) else None
            case Table():
                return replace(block, notes=tuple(n for n in block.notes if len(n) < _LONG_NOTE or is_new(n)))
        return block

    for block in blocks_in(earlier):
        unsaid(block)
    return (kept for section in sections if (kept := changed(section, unsaid)).blocks)


def _marks(figure: Figure) -> Iterator[str]:
    """What a figure draws, to the digits at which two can be told apart."""
    for layer in (*figure.plot.layers, *(layer for panel in figure.plot.panels for layer in panel.layers)):
        for name in ("x", "y", "low", "high"):
            if (values := getattr(layer, name, None)) is not None:
                yield " ".join(f"{value:.6g}" for value in values)


def without_facts(section: Section, labels: Iterable[str]) -> Section:
    """Less the facts with these labels."""
    unwanted = set(labels)

    def fewer(block: Block) -> Block | None:
        if not isinstance(block, Facts):
            return block
        return Facts(kept) if (kept := tuple(fact for fact in block.items if fact.label not in unwanted)) else None

    return changed(section, fewer)
