"""The `workbench` command. It exits with 0 on success, 1 on an error or a failed fit, and 2 on wrong usage."""

import os
import re
import shutil
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import workbench as wb
from workbench import progress
from workbench.files import CHECKOUT, PACKAGE, cache_home, home

app = typer.Typer(
    help="A workbench for text domain adaptation.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Text = Annotated[str | None, Option(help="The name of the text column, if it is not obvious.")]
Sheet = Annotated[str | None, Option(help="The sheet of an Excel workbook that has several.")]
Encoding = Annotated[str | None, Option(help="Such as shift_jis, if not UTF-8, UTF-16 or Windows-1252.")]
Out = Annotated[Path | None, Option(help="A .csv, .xlsx, .md or .tex file to write. Default: CSV on standard output.")]
PairName = Annotated[str | None, Option(help="source:target. Default: the pair that the notebooks open on.")]


def _say(message: object) -> None:
    typer.echo(message, err=True)


def _listed(values: list[str] | None) -> list[str]:
    return [part.strip() for value in values or [] for part in value.split(",")]


def _domain(name: str, side: str = "", **options: Any) -> Any:
    is_file = Path(name).exists() or Path(name).suffix
    try:
        domain = wb.read_domain(name, **options) if is_file else wb.load_domain(name)
    except ValueError as error:  # name the option here, not the argument of read_domain
        message = re.sub(r"\b(text|sheet|encoding)=\.\.\.", rf"--{side}\1", str(error))
        raise ValueError(message.replace("label=...", "--label")) from error
    _say("; ".join([repr(domain), *(f"{what}: {count:,}" for what, count in domain.notes.items())]))
    return domain


def _check_out(out: Path | None, *inputs: str | Path) -> None:
    from workbench.charts.export import TABLE_FORMATS

    if out and out.suffix[1:].lower() not in TABLE_FORMATS:
        raise typer.BadParameter(f"The name must end in .{', .'.join(TABLE_FORMATS)}.", param_hint="--out")
    if out and out.resolve() in [Path(path).resolve() for path in inputs]:
        raise typer.BadParameter("That would overwrite an input file.", param_hint="--out")


def _write_predictions(model: Any, texts: list[str], out: Path | None) -> None:
    from workbench.analysis.explain import predictions
    from workbench.charts.export import table_bytes

    table = predictions(model, texts)
    if out:
        wb.save_table(table, out)
        _say(f"Wrote {len(table):,} predictions to {out}")
    else:
        typer.echo(table_bytes(table, "csv").decode("utf-8-sig"), nl=False)


def _pair(name: str | None) -> Any:
    from workbench.experiments.choice import opening_pair
    from workbench.experiments.presets import parse_pair

    names, note = (parse_pair(name), "") if name else opening_pair()
    _say(note or f"Using {' → '.join(names)}")
    return wb.Pair(*names)


@app.command()
def adapt(
    source: Annotated[str, Argument(help="A labeled file or folder, or a domain's name.")],
    target: Annotated[str, Argument(help="The file, folder or domain to predict. Any labels in it are ignored.")],
    out: Out = None,
    method: Annotated[str, Option(help="Such as no-da, tfidf, ae-scl-sr or pretrained.")] = "self-training",
    save: Annotated[Path | None, Option(help="Also save the model to this file.")] = None,
    text: Text = None,
    label: Annotated[str | None, Option(help="The name of the source's label column.")] = None,
    target_text: Annotated[str | None, Option(help="The target's text column, if it differs from --text.")] = None,
    stars: Annotated[bool, Option("--stars", help="Turn ratings from 1 to 5 into negative and positive.")] = False,
    sheet: Sheet = None,
    target_sheet: Annotated[str | None, Option(help="The target's sheet, if it differs from --sheet.")] = None,
    encoding: Encoding = None,
    target_encoding: Annotated[str | None, Option(help="The target's, if it differs from --encoding.")] = None,
    settings: Annotated[list[str] | None, Option("--set", help="A parameter of the method, as n_pivots=50.")] = None,
) -> None:
    """Learn from the source's labels and the target's text, and predict every target text."""
    from ast import literal_eval

    from workbench.methods import create

    _check_out(out, source, target)
    if save and save.resolve() in [Path(path).resolve() for path in (source, target, out or source)]:
        raise typer.BadParameter("That would overwrite an input or the predictions.", param_hint="--save")
    parameters = {}
    for name, _, value in (setting.partition("=") for setting in settings or []):
        try:
            parameters[name] = literal_eval(value)
        except (ValueError, SyntaxError):
            parameters[name] = value
    model = create(method, **parameters)
    target_text, target_sheet = target_text or text, target_sheet or sheet
    if Path(source).resolve() == Path(target).resolve() and sheet == target_sheet:
        raise ValueError(f"The source and the target are the same domain ({source}). Give two different ones.")
    labeled = _domain(source, text=text, label=label, stars=stars, sheet=sheet, encoding=encoding)
    unlabeled = _domain(
        target, "target-", text=target_text, label=False, sheet=target_sheet, encoding=target_encoding or encoding
    )
    model.fit(labeled.texts, labeled.labels, labeled.unlabeled, unlabeled.unlabeled)
    if save:
        wb.save(model, save)
    _write_predictions(model, unlabeled.texts + unlabeled.unlabeled, out)


@app.command()
def predict(
    model: Annotated[Path, Argument(help="A saved model.")],
    file: Annotated[Path, Argument(help="The texts, in any format that read_domain takes.")],
    out: Out = None,
    text: Text = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Predict every text of a file, in the file's order."""
    _check_out(out, model, file)
    domain = _domain(str(file), text=text, label=False, sheet=sheet, encoding=encoding)
    _write_predictions(wb.load(model), domain.unlabeled, out)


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
        _say(f"Failed: {job}. {reason}")
    _say(f"The results are in {done.folder}. See them with: workbench report {name or preset}")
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
    from workbench.charts.export import table_bytes
    from workbench.studies import benchmark, reports

    latest = max([*home().glob("runs/*"), *cache_home().glob("runs/*")], key=os.path.getmtime, default="quick")
    found = reports.stored_report(name or "standard") if stored else wb.report(name or latest, cosine_pairs=table_2)
    if scores:
        found.save(scores)
    for title, table in found.tables.items():
        typer.echo(f"## {title}\n\n{table_bytes(table, 'md').decode()}")
        if title == "Table 1":
            typer.echo(f"{benchmark.LEGEND}\nThe unlabeled pools are not the paper's: they are closer to balanced.\n")
        for kind in ("csv", "md", "tex") if out else ():
            wb.save_table(table, Path(out or "") / f"{title.lower().replace(' ', '-')}.{kind}")


@app.command()
def figures(
    out: Annotated[Path, Option(help="The folder to write to.")] = Path("figures"),
    pair: PairName = None,
    size: Annotated[str, Option(help="column or slide.")] = "column",
    only: Annotated[str, Option(help="Only the figures whose names start with this, such as 06.")] = "",
) -> None:
    """Draw every figure of the series as SVG and PDF."""
    from workbench.charts import gallery

    everything = gallery.from_stored_scores() | gallery.from_models(_pair(pair))
    if not (names := sorted(name for name in everything if name.startswith(only))):
        raise typer.BadParameter(f"The figures are {', '.join(sorted(everything))}.", param_hint="--only")
    for name in names:
        chart = everything[name]()
        for kind in ("svg", "pdf"):
            wb.save_chart(chart, out / f"{name}.{kind}", size)
        _say(f"Wrote {out / name}.svg and .pdf")


@app.command()
def prepare(pair: PairName = None) -> None:
    """Before a class: download the data, and fit the models that the notebooks open with."""
    from workbench.charts import gallery
    from workbench.corpora.catalogue import available_domains

    for name in available_domains():
        _say(wb.load_domain(name))
    for name, draw in gallery.from_models(_pair(pair)).items():
        _say(f"Preparing {name}")
        draw()


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def lab(context: typer.Context) -> None:
    """Copy the notebooks here, keeping any that you have, and open JupyterLab. Further options go to JupyterLab."""
    folder = Path("notebooks") if Path.cwd() == CHECKOUT else Path()
    for notebook in sorted(((CHECKOUT or PACKAGE) / "notebooks").glob("*.ipynb")):
        if not (folder / notebook.name).exists():
            shutil.copyfile(notebook, folder / notebook.name)
    # A kernel starts in its notebook's folder, where a relative path would mean something else.
    folders = {
        name: str(Path(folder).expanduser().resolve())
        for name in ("WORKBENCH_HOME", "WORKBENCH_DATA")
        if (folder := os.environ.get(name))
    }
    as_root = ["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [sys.executable, "-m", "jupyterlab", str(folder / "00_start_here.ipynb"), "--ip=127.0.0.1", *as_root]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    raise typer.Exit(subprocess.call([*command, *context.args], env=os.environ | folders | {"PATH": path}))


def main() -> None:
    warnings.showwarning = lambda message, *_, **__: _say(f"Warning: {message}")
    try:
        with progress.terminal_bars():
            app()
    except (ValueError, OSError, ImportError) as error:
        _say(f"Error: {error}")
        sys.exit(1)
