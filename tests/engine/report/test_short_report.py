import re
from collections import Counter
from dataclasses import replace

import docx
import pytest
from pypdf import PdfReader

import poisscal_engine as pc
from poisscal_engine.cli import main
from poisscal_engine.core.notices import Notice
from poisscal_engine.data import Source
from poisscal_engine.document.blocks import Banner, Figure, Paragraph, Section, SignOff, Table
from poisscal_engine.document.plot import Axis, Plot, Points
from poisscal_engine.document.walk import blocks_in
from poisscal_engine.examples import EPILEPSY
from poisscal_engine.render.numbering import numbered
from poisscal_engine.render.plot_layout import scales_of
from poisscal_engine.report.appendices import said_once
from poisscal_engine.report.compose import Origin
from poisscal_engine.report.opening import MOST_ROWS

NAME = "Analysis 1"


@pytest.fixture(scope="module")
def epilepsy():
    source = Source("epilepsy.csv", EPILEPSY.path.read_bytes())
    project = pc.Project.of([source], (), pc.AnalysisSpec(model=EPILEPSY.spec))
    prepared = project.prepare()
    return project.compute(NAME, prepared), Origin(project, NAME, prepared)


def pages_of(document, path):
    pc.write_report(document, path)
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def of_kind(kind, sections):
    return [block for block in blocks_in(sections) if isinstance(block, kind)]


def test_page_one_answers_and_the_full_report_goes_on_from_the_same_pages(epilepsy, tmp_path, r_home):
    outcome, origin = epilepsy[0].verified(), epilepsy[1]
    short = pages_of(pc.full_report(outcome, origin, brief=True), tmp_path / "short.pdf")
    full = pages_of(pc.full_report(outcome, origin), tmp_path / "full.pdf")
    assert len(short) <= 3 and len(full) <= 10
    for words in ("0.901 times", "depends on one cluster", "Agrees with geepack", "Table 1.", "Figure 1."):
        assert words in short[0]
    assert not re.search("SHA-256|Appendix", " ".join(short))

    def timeless(pages):
        return [re.sub(r"\d\d:\d\d:\d\d|Page \d+ of \d+", "", page) for page in pages]

    assert timeless(full[: len(short)]) == timeless(short)
    for kind in ("Table", "Figure"):
        numbers = [*map(int, re.findall(rf"{kind} (\d+)", " ".join(full)))]
        assert numbers == [*range(1, len(numbers) + 1)] and len(numbers) > 2


def test_nothing_is_said_twice_and_an_uninformative_check_takes_a_sentence(epilepsy):
    sections = pc.full_report(*epilepsy).sections
    said = [getattr(block, "message", block) for block in of_kind(Notice | Banner | Paragraph, sections)]
    said += [table.rows for table in of_kind(Table, sections)] + [one.caption for one in of_kind(Figure, sections)]
    assert [what for what, times in Counter(said).items() if times > 1] == []
    assert any("can show no error" in paragraph.text for paragraph in of_kind(Paragraph, sections))
    titles = [one.title for one in of_kind(Table | Figure, sections)]
    assert (
        "The groups that the model is free to match" not in titles and "Observed ÷ expected events, by visit" in titles
    )
    assert isinstance(sections[-1].blocks[-1], SignOff)


def test_the_table_and_figure_are_those_of_whichever_analysis_leads(epilepsy, monkeypatch):
    outcome, origin = epilepsy
    rates = next(own for own in outcome.found if own.kind.key == "rates")
    monkeypatch.setattr(rates, "finding", lambda: ["The rates differ."])
    summary, methods, *appendices = pc.full_report(outcome, origin).sections
    assert summary.blocks[0].text == "The rates differ."
    assert [one.title for one in of_kind(Table | Figure, [summary])] == ["By arm × phase", "Rates by arm × phase"]
    assert "Rates were expressed per week" in methods.blocks[0].text
    titles = [one.title for one in of_kind(Table | Figure, appendices)]
    assert "Forest plot" in titles and "By arm × phase" not in titles


def test_every_table_and_figure_has_a_title_and_the_choice_of_errors_is_explained_once(epilepsy):
    sections = numbered(pc.full_report(*epilepsy)).sections
    assert all(re.fullmatch(r"(Table|Figure) \d+\. \S.*", one.title) for one in of_kind(Table | Figure, sections))
    texts = [one.text for one in of_kind(Paragraph, sections)] + [n for t in of_kind(Table, sections) for n in t.notes]
    assert sum(text.startswith("Intervals and p-values use") for text in texts) == 1


def test_word_keeps_a_p_value_on_one_line_and_the_methods_with_their_references(epilepsy, tmp_path):
    pc.write_report(pc.full_report(*epilepsy, brief=True), path := tmp_path / "short.docx")
    paragraphs = docx.Document(path).paragraphs
    assert any("(p\u00a0=\u00a00.6371)" in one.text for one in paragraphs)
    methods = next(one for one in paragraphs if "was modelled by" in one.text).paragraph_format
    assert methods.keep_together and methods.keep_with_next


def test_rates_over_time_are_drawn_from_zero_however_little_they_vary(epilepsy):
    figures = of_kind(Figure, pc.full_report(*epilepsy).sections)
    (plot,) = (one.plot for one in figures if one.title == "Rates over time")
    assert scales_of(plot)[1].start <= 0 < 3.5 < min(plot.layers[0].y)


def test_a_group_of_predictions_is_drawn_at_its_own_predicted_rate(panel):
    outcome = pc.analyse(panel, pc.AnalysisSpec(model=pc.ModelSpec(count="y", cluster="id", terms=(("x",),))))
    figures = of_kind(Figure, pc.full_report(outcome, parts=["calibration"]).sections)
    plot = [one.plot for one in figures if one.title == "Observed ÷ expected events, by predicted rate"][-1]
    groups, per = outcome.calibration.groups, outcome.calibration.unit.exposure
    assert list(plot.layers[-1].x) == pytest.approx(list(groups["predicted"] / groups["rows"] * per))


def test_groups_whose_predictions_hardly_differ_are_listed_down_the_side(panel):
    predicted = [1 + row % 2 + row * 1e-6 for row in range(len(panel))]
    calibration = pc.calibrate(panel.assign(predicted=predicted), count="y", predicted="predicted")
    (figure,) = of_kind(Figure, pc.full_report(calibration, brief=True).sections)
    assert len(set(figure.plot.y.categories)) == len(calibration.groups) == 10


def test_a_figure_is_not_repeated_but_another_of_the_same_title_stays():
    def figure(caption, *heights):
        return Figure("Rates", Plot(Axis("x"), Axis("y"), (Points([1, 2], heights),)), caption)

    (kept,) = said_once([Section("a", "A", (figure("again", 3, 4), figure("new", 3, 5)))], [figure("first", 3, 4)])
    assert [one.caption for one in kept.blocks] == ["new"]


def test_a_long_main_table_is_continued_in_the_appendices(panel):
    fit = pc.fit(
        panel.assign(site=[f"s{row % 35}" for row in range(len(panel))]), count="y", cluster="id", terms="site"
    )
    summary, *rest = pc.full_report(fit).sections
    (first,), others = of_kind(Table, [summary]), of_kind(Table, rest)[0]
    assert len(first.rows) == MOST_ROWS and "continues" in first.notes[0]
    assert len({row[0] for row in first.rows + others.rows}) == 34  # the levels but the reference


def test_a_warning_about_the_data_is_on_the_first_page(epilepsy):
    outcome, origin = epilepsy

    class Doubted:
        notices = (Notice("doubt", "A doubt about the file.", about="data"),)

        def __getattr__(self, name):
            return getattr(origin.prepared, name)

    sections = pc.full_report(outcome, replace(origin, prepared=Doubted())).sections
    assert [one.key for one in sections if any(n.code == "doubt" for n in of_kind(Notice, [one]))] == ["summary"]


@pytest.mark.parametrize("command", ["fit", "calibrate", "run"])
def test_each_command_takes_brief(panel, tmp_path, command):
    data, saved = str(tmp_path / "d.csv"), str(tmp_path / "p.poisscal")
    panel.to_csv(data, index=False)
    fit = ["fit", data, "--count", "y", "--cluster", "id", "--terms", "arm + x", "--save", saved]
    arguments = {
        "fit": fit,
        "calibrate": ["calibrate", data, "--count", "y", "--predicted", "w"],
        "run": ["run", saved],
    }
    assert command != "run" or main([*fit, "--no-verify"]) == 0
    assert main([*arguments[command], "--no-verify", "--brief", "--report", str(tmp_path / "r.html")]) == 0
    text = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert re.findall(r"(?:Table|Figure) \d+|Appendix|SHA-256|<nav", text) in (
        ["Table 1", "Figure 1"],
        ["Figure 1", "Table 1"],
    )
