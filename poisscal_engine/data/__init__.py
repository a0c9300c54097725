"""Read a file into a typed table, and prepare it by recorded steps."""

from poisscal_engine.data.columns import column_kind
from poisscal_engine.data.formats import EXTENSIONS
from poisscal_engine.data.questions import Question, open_questions, question_of, require_settled
from poisscal_engine.data.reading import Reading, read, read_table
from poisscal_engine.data.source import ReadOptions, Source

__all__ = [
    "EXTENSIONS",
    "Question",
    "ReadOptions",
    "Reading",
    "Source",
    "column_kind",
    "open_questions",
    "question_of",
    "read",
    "read_table",
    "require_settled",
]
