"""The answers, in words."""

from poisscal_engine.answers import Answers
from poisscal_engine.model import Fit
from poisscal_engine.report.document import Column, Number, Section, Table


def answer_sections(fit: Fit, answers: Answers) -> tuple[Section, ...]:
    if not answers.tests:
        return ()
    rows = tuple((r.term, Number(r.df, "count"), Number(r.p, "p_value")) for r in answers.tests.table.itertuples())
    return (Section("tests", "Tests of terms", (Table("", (Column("Term"), Column("df"), Column("p")), rows),)),)


def methods_sentences(answers: Answers) -> str:
    return "Terms were tested by Type III Wald tests." if answers.tests else ""
