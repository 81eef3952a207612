"""The `workbench` command. It exits with 0 on success, 1 on an error or a failed fit, and 2 on wrong usage."""

import io
import json
import os
import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import workbench as wb
from workbench import progress
from workbench.cli.lab import open_lab
from workbench.cli.predicting import adapt, predict, say
from workbench.course import commands as course
from workbench.storage.folders import cache_home, home, mirror
from workbench.storage.writing import check_writable, write_atomically

app = typer.Typer(
    help="A workbench for text domain adaptation.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("lab", context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(open_lab)
app.command()(adapt)
app.command()(predict)
app.add_typer(course.app, name="course")

PairName = Annotated[str | None, Option(help="source:target. Default: the pair that the notebooks open on.")]


def _listed(values: list[str] | None) -> list[str]:
    return [part.strip() for value in values or [] for part in value.split(",")]


def _pair(name: str | None) -> Any:
    from workbench.experiments.choice import opening_pair
    from workbench.experiments.plans import parse_pair

    names, note = (parse_pair(name), "") if name else opening_pair()
    say(f"{note} Using {' → '.join(names)}".strip())
    return wb.Pair(*names)


@app.command()
def run(
    preset: Annotated[str, Option(help="quick, standard, paper, or a study of docs/results.md.")] = "quick",
    methods: Annotated[list[str] | None, Option(help="Such as no-da,ae-scl-sr.")] = None,
    pairs: Annotated[list[str] | None, Option(help="Such as books:kitchen,dvd:blog.")] = None,
    folds: Annotated[list[str] | None, Option(help="Such as 0,1.")] = None,
    seeds: Annotated[list[str] | None, Option(help="Such as 0,1,2.")] = None,
    name: Annotated[str | None, Option(help="The run's name or folder. Default: the preset's name.")] = None,
    workers: Annotated[int | None, Option(min=1, help="Fits at a time. Default: one for each core.")] = None,
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler to run on.")] = None,
) -> None:
    """Run an experiment. Stop it whenever you like: running it again resumes."""
    done = wb.run(
        preset,
        methods=_listed(methods),
        pairs=_listed(pairs),
        folds=list(map(int, _listed(folds))),
        seeds=list(map(int, _listed(seeds))),
        name=name,
        workers=workers,
        scheduler=scheduler,
    )
    for job, reason in done.failures.items():
        say(f"Failed: {job}. {reason}")
    say(f"The results are in {done.folder}. See them with: workbench report {name or preset}")
    raise typer.Exit(bool(done.failures))


@app.command()
def report(
    name: Annotated[str | None, Argument(help="A run's name or folder. Default: the latest run.")] = None,
    stored: Annotated[bool, Option("--stored", help="Show the scores that ship for this preset instead.")] = False,
    out: Annotated[Path | None, Option(help="A folder for the tables as CSV, Markdown and LaTeX.")] = None,
    scores: Annotated[Path | None, Option(help="A folder for the scores and their provenance.")] = None,
    table_2: Annotated[bool, Option(help="Table 2 needs the models again, which takes minutes.")] = True,
) -> None:
    """Print a run's tables, beside the published figures."""
    from workbench.export.saving import table_bytes
    from workbench.studies import reports

    for folder in filter(None, (out, scores)):
        check_writable(folder / "scores.csv")
    latest = max([*home().glob("runs/*"), *cache_home().glob("runs/*")], key=os.path.getmtime, default="quick")
    result = reports.stored_report(name or "standard") if stored else wb.report(name or latest, cosine_pairs=table_2)
    if scores:
        result.save(scores)
    for title, table in result.tables.items():
        typer.echo(f"## {title}\n\n{table_bytes(table, 'md').decode()}")
        if title == "Table 1":
            typer.echo("The unlabeled pools are not the paper's: they are closer to balanced.\n")
        for kind in ("csv", "md", "tex") if out else ():
            wb.save_table(table, Path(out or "") / f"{title.lower().replace(' ', '-')}.{kind}")
    if out:
        write_atomically(out / "provenance.json", json.dumps(result.provenance, indent=1, default=str).encode())


@app.command()
def figures(
    out: Annotated[Path, Option(help="The folder to write to.")] = Path("figures"),
    pair: PairName = None,
    size: Annotated[str, Option(help="Such as acl-column, acl-page, neurips, ieee-column, slide or 8.5cm.")] = "column",
    title: Annotated[bool, Option(help="Without titles, the figures suit a paper's captions.")] = True,
    font: Annotated[str | None, Option(help="sans or serif.")] = None,
    greyscale: Annotated[bool, Option("--greyscale", help="Tell marks apart by shape and dash.")] = False,
    only: Annotated[str, Option(help="Only the figures whose names start with this, such as 07.")] = "",
) -> None:
    """Draw every figure of the series as SVG and PDF."""
    from workbench.export.tables import points
    from workbench.studies import gallery

    points(size)  # refuses an unknown size before anything is fitted
    check_writable(out / "figure.svg")
    everything = gallery.from_stored_scores() | gallery.from_models(_pair(pair))
    names = sorted(name for name in everything if name.startswith(only))
    if not names:
        raise typer.BadParameter(f"The figures are {', '.join(sorted(everything))}.", param_hint="--only")
    for name in names:
        chart = everything[name]()
        for kind in ("svg", "pdf"):
            wb.save_chart(chart, out / f"{name}.{kind}", size, title=title, font=font, greyscale=greyscale)
        say(f"Wrote {out / name}.svg and .pdf")


@app.command()
def prepare(
    pair: PairName = None,
    domains: Annotated[list[str] | None, Option(help="Download only these besides the pair. Default: all.")] = None,
) -> None:
    """Before a class: download the data, and fit the models that the notebooks open with."""
    from workbench.corpora.catalogue import available_domains
    from workbench.studies import gallery

    for name in _listed(domains) or available_domains():
        say(wb.load_domain(name))
    for name, draw in gallery.from_models(_pair(pair)).items():
        say(f"Preparing {name}")
        draw()
    say(f"To spare a class the downloads, share {mirror() or cache_home() / 'corpora'} and set WORKBENCH_DATA to it.")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a file or a pipe gets UTF-8, whatever the system's code page
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
    try:
        with progress.terminal_bars():
            app()
    except (ValueError, OSError, ImportError) as error:
        say(f"Error: {error}")
        sys.exit(1)
