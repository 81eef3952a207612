"""A lesson as a student meets it."""

from browser import expect, needs_chromium

from workbench.course.exercises import find

pytestmark = needs_chromium


def rerun(page, holding, source=None):
    """Run the code cell that holds some text, after typing a new source into it."""
    page.evaluate(
        """async ([holding, source]) => {
            const book = jupyterapp.shell.currentWidget.content;
            book.deselectAll();
            book.activeCellIndex = book.widgets.findIndex(
                cell => cell.model.type === "code" && cell.model.sharedModel.getSource().includes(holding));
            if (source) book.activeCell.model.sharedModel.setSource(source);
            await jupyterapp.commands.execute("notebook:run-cell");
        }""",
        [holding, source],
    )


def test_a_wrong_answer_is_explained_and_a_right_one_runs_on_the_picked_pair(notebook):
    page, solved = notebook("01_pivots"), find("choose_pivots").cell(solved=True)
    expect(page.get_by_text("choose_pivots: not attempted")).to_be_visible()
    expect(page.get_by_text("for one_sidedness (not attempted), choose_pivots (not attempted)")).to_be_visible()

    rerun(page, "def choose_pivots", solved.replace(">= floor", "> floor"))
    verdict = page.locator(".jp-OutputArea-output", has_text="choose_pivots: wrong")
    expect(verdict).to_contain_text("Reaching it is enough")
    expect(verdict.locator("tr").last.locator("td")).to_have_text(["['good']", "[]"])

    rerun(page, "def choose_pivots", solved)
    expect(page.get_by_text("choose_pivots: passed")).to_be_visible()
    page.get_by_role("combobox", name="Source", exact=True).select_option("synthetic/gadgets")
    page.get_by_label("Target", exact=True).select_option("synthetic/novels")
    rerun(page, "your_pivots(")
    expect(page.get_by_text("Running your choose_pivots")).to_be_visible()
    expect(page.get_by_text("synthetic/gadgets → synthetic/novels: Pivot profiles scores")).to_be_visible()
    expect(page.get_by_text("Out of date: this is of synthetic/novels → synthetic/gadgets").first).to_be_visible()
