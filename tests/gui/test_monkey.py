"""Hundreds of random edits, undos, cancels and file switches while jobs run.

After every change of the window, whatever it presents as current is compared with a separate fit of the specification
and the data that the project holds at that moment.
"""

import random
import time
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QApplication, QMessageBox

from poisscal_engine.analyses.specification import AnalysisSpec
from poisscal_engine.core.notices import Notice
from poisscal_engine.data import Source
from poisscal_engine.document.blocks import Paragraph
from poisscal_engine.examples import EXAMPLES
from poisscal_engine.model import fit_model
from poisscal_engine.project import Project
from poisscal_engine.render.text import render_text
from poisscal_engine.report.pages import without
from poisscal_engine.report.sections.ratios import ratio_section
from poisscal_gui import computing, settings
from poisscal_gui.choices.fields import Check, Choice, FileChoice, Typed
from poisscal_gui.choices.questions import QUESTIONS
from poisscal_gui.choices.roles import ROLES
from poisscal_gui.choices.variables import SUBJECTS
from poisscal_gui.menus import PAGES
from poisscal_gui.records.update import UpdateDialog

MOVES = 400
OPTIONS = [
    *(("model", name) for name in ("correlation", "se", "variance", "level", "convention")),
    *(("answers", name) for name in ("ratios", "per", "influence", "predict", "inside_cluster")),
    *(("calibration", name) for name in ("group_by", "groups", "source")),
]


def tables(section):
    """Without the finding and its cautions, which stand in whichever section answers the question."""
    return render_text([without(section, lambda block: isinstance(block, Notice | Paragraph))])


class Watcher:
    def __init__(self, user):
        self.user, self.seen, self._fits = user, Counter(), {}
        user.workspace.changed.connect(self.look)

    def look(self):
        history = self.user.workspace.history
        project, views = history.project, self.user.pages.views
        if not isinstance(spec := project.analyses.get(history.name), AnalysisSpec):
            return
        shown = next((section for section in views["results"].sections if section.key == "ratios"), None)
        result = self.user.live.result
        if shown and not views["results"].stale:
            self.seen["results"] += 1
            assert tables(shown) == self.reference(project, spec)[1]
            assert result.analysis.spec == spec
        if not views["calibration"].stale and views["calibration"].sections[0].key != "state":
            self.seen["calibrations"] += 1
            assert result.analysis.spec == spec
            assert views["calibration"].sections == result.pages["calibration"]
        verification = result and result.analysis and result.analysis.verification
        if self.user.badge.startswith(("Agrees", "Partly")) or "within tolerance" in self.user.text("verification"):
            self.seen["verdicts"] += 1
            by_r = [each.reference for each in verification.comparisons if each.quantity == "estimate"]
            np.testing.assert_allclose(by_r, self.reference(project, spec)[0].beta, rtol=1e-5, atol=1e-7)
            assert result.analysis.spec == spec

    def reference(self, project, spec):
        source = project.sources[0]
        key = repr((source.sha256, source.options, project.steps, spec.model))
        if key not in self._fits:
            fresh = Project((Source(source.name, source.data, source.options),), project.steps)
            fit = fit_model(fresh.prepare().table, spec.model)
            self._fits[key] = fit, tables(ratio_section(fit))
        return self._fits[key]


@pytest.mark.usefixtures("r_home")
@pytest.mark.parametrize("seed", [1])
def test_no_exception_and_no_result_of_another_specification(user, qtbot, monkeypatch, tmp_path, seed):
    settings.change(verify_automatically=True)
    rng, stages = random.Random(seed), computing.stages

    def slow_to_stop(*arguments, **options):
        for analysis in stages(*arguments, **options):
            time.sleep(0.01)  # so that a stage often ends after it has been superseded
            yield analysis

    monkeypatch.setattr(computing, "stages", slow_to_stop)
    newer = pd.read_csv(EXAMPLES[0].path)
    newer.assign(seizures=newer.seizures + newer.patient % 3).to_csv(tmp_path / "epilepsy.csv", index=False)
    watcher, variables = Watcher(user), user.choices.variables
    user.open_example()

    def command(name):
        user.window.menus.actions[name].trigger()  # which does nothing while it is disabled

    def change_option():
        part, name = rng.choice(OPTIONS)
        field = user.choices.field(name, part)
        if not hasattr(user.spec, part):
            return
        if isinstance(field, Choice) and not isinstance(field, FileChoice):
            user.pick(field.combo, field.combo.itemText(rng.randrange(field.combo.count())))
        elif isinstance(field, Typed):
            field.edit.setText(rng.choice(["", "5", "90", "many"]))
            field.edit.editingFinished.emit()
        elif isinstance(field, Check):
            field.box.click()

    def change_role():
        role = rng.choices([*ROLES, *SUBJECTS], [1, 1, 2, 2, 12, 3, 3])[0]
        view = rng.choice([variables.available, variables.boxes[role]])
        if view.count() and variables.boxes[role].isVisible():
            view.setCurrentRow(rng.randrange(view.count()))
            variables.arrows[role].click() if view is variables.available else view.chosen.emit()

    def replace_file():
        if user.workspace.history.project.title == "epilepsy":
            user.choose_file(rng.choice([tmp_path / "epilepsy.csv", EXAMPLES[0].path]))
            command("replace")

    def change_question():
        choices, title = user.choices, rng.choice([*QUESTIONS, "Build a model"])
        choices.chooser.tiles[title].click() if choices.chooser.isVisible() else user.pick(
            user.workspace.question, title
        )
        for each in (choices.suggestion.confirm, choices.other_kind, choices.all_options):
            if each.isVisible() and rng.random() < (0.2 if each is choices.other_kind else 0.7):
                each.click()

    def view_another():
        user.pick(user.workspace.analyses, rng.choice(list(user.workspace.history.project.analyses)))

    moves = {
        change_option: 18,
        change_role: 18,
        change_question: 7,
        replace_file: 6,
        view_another: 6,
        lambda: user.window.open_example(rng.choice([*EXAMPLES[:2], EXAMPLES[0]])): 7,
        lambda: command("undo"): 16,
        lambda: command("redo"): 6,
        lambda: command("cancel"): 6,
        lambda: command("verify"): 5,
        lambda: command(rng.choice(["duplicate", "duplicate", "delete", "delete", "check", "new"])): 5,
        lambda: command(rng.choice(list(PAGES))): 7,
    }
    for move in rng.choices(list(moves), list(moves.values()), k=MOVES):
        watcher.seen["moves while busy"] += user.window.jobs.busy()
        move()
        watcher.seen["question", user.workspace.question.currentText()] += 1
        watcher.seen["page", user.pages.current] += 1
        watcher.seen["newer files"] += bool(user.window.findChild(UpdateDialog))
        if isinstance(prompt := QApplication.activeModalWidget(), QMessageBox):
            user.press(rng.choice(["Don't save", "Don't save", "Cancel"]), prompt)
        pause = rng.choices([0, 15, 80, None], [30, 30, 36, 4])[0]
        user.wait() if pause is None else qtbot.wait(pause)
    user.wait()
    assert not any(view.stale for key, view in user.pages.views.items() if key == user.pages.current)
    assert min(watcher.seen[kind] for kind in ("results", "calibrations", "verdicts")) > 0
    assert all(watcher.seen["question", title] for title in QUESTIONS)
    assert all(watcher.seen["page", key] for key in PAGES) and watcher.seen["newer files"]
    assert watcher.seen["moves while busy"] > MOVES / 10
