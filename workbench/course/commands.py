"""`workbench course`: the lecturer's commands. Each imports what it needs, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

app = typer.Typer(help="For lecturers: mark notebooks, export the series, and equip a classroom.", no_args_is_help=True)

RUNS_THEIR_CODE = (
    "Marking RUNS the students' code. It gets an empty home folder and none of your environment variables, "
    "but it has your rights, and can reach your files by their paths. It is no sandbox."
)
PICKLES = "The models in a classroom file are pickles, which can run any code when a notebook loads them."


def _say(message: object) -> None:
    typer.echo(message, err=True)


@app.command()
def mark(
    folder: Annotated[Path, Argument(exists=True, help="A folder or a zip, with a file, zip or folder each.")],
    out: Annotated[Path, Option(help="The table of marks: .csv, .xlsx, .md or .tex.")] = Path("marks.csv"),
    seconds: Annotated[float, Option(min=1, help="The time limit of a notebook. A cell gets a quarter of it.")] = 120,
    workers: Annotated[int | None, Option(min=1, help="Notebooks at a time. Default: one a core, up to 4.")] = None,
    trust: Annotated[
        bool, Option("--trust", "--yes", prompt=f"{RUNS_THEIR_CODE} Run it?", help="Run their code without asking.")
    ] = False,
) -> None:
    """Check students' notebooks and write a table of marks. This RUNS their code, with your rights."""
    if not trust:
        _say("Nothing was run, and nothing was marked.")
        raise typer.Exit(1)

    import workbench as wb
    from workbench.course import marking
    from workbench.export.tables import TABLE_FORMATS
    from workbench.storage.writing import check_writable

    if out.suffix[1:].lower() not in TABLE_FORMATS:
        raise typer.BadParameter(f"The name must end in .{', .'.join(TABLE_FORMATS)}.", param_hint="--out")
    check_writable(out)
    table = marking.mark(folder, seconds, workers)
    totals = table.groupby("student", sort=False)[["passed", "of"]].sum()
    typer.echo(totals.reset_index().to_string(index=False))
    wb.save_table(table, out)
    _say(f"Wrote the marks of {len(totals)} students to {out}")


@app.command()
def export(
    out: Annotated[Path, Option(help="The folder to write to.")] = Path("course"),
    folder: Annotated[Path | None, Option("--from", help="Your own saved notebooks, instead of the series.")] = None,
    solutions: Annotated[bool, Option("--solutions", help="Fold each solution in under its hints.")] = False,
) -> None:
    """Write the series as HTML with its figures, to read with no kernel and no network."""
    from workbench.course import pages, series

    _say(f"Open {pages.export(out, folder or series.FOLDER, solutions)[-1]}")


@app.command()
def solve(out: Annotated[Path, Option(help="The folder to write to.")] = Path("solutions")) -> None:
    """Copy the notebooks with every coding exercise solved. Files that exist are kept."""
    import nbformat

    from workbench.course import series
    from workbench.storage.writing import write_atomically

    for path in series.paths():
        copy = out / path.name
        if copy.exists():
            _say(f"Kept {copy}")
        else:
            write_atomically(copy, nbformat.writes(series.solved(path)).encode())
            _say(f"Wrote {copy}")


@app.command()
def pack(
    out: Annotated[Path, Argument(dir_okay=False, help="The file to write.")] = Path("classroom.zip"),
    pairs: Annotated[list[str] | None, Option("--pair", help="source:target, once for each pair to warm.")] = None,
    notebooks: Annotated[str, Option(help="Those to warm, such as 00,01,02. Default: all.")] = "",
) -> None:
    """Put the corpora, and the models that the notebooks train, in one file for a room with no network."""
    from workbench.course import classroom
    from workbench.experiments.plans import parse_pair

    classroom.pack(out, [parse_pair(pair) for pair in pairs or []], notebooks.replace(",", " ").split())
    _say(f"Wrote {out} ({out.stat().st_size / 1e6:,.0f} MB). In the classroom: workbench course unpack {out.name}")


@app.command()
def unpack(
    file: Annotated[Path, Argument(exists=True, dir_okay=False, help="What `workbench course pack` wrote.")],
    trust: Annotated[
        bool,
        Option(
            "--trust/--data-only",
            prompt=f"{PICKLES} Do you trust whoever made this file, and how it reached you?",
            help=f"{PICKLES} With --data-only, they are trained here instead.",
        ),
    ] = False,
) -> None:
    """Install a classroom file's corpora and, if you trust its maker, its models."""
    from workbench.course import classroom

    _say(classroom.unpack(file, trust))
