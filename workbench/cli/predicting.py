"""`workbench adapt` and `workbench predict`: the user's files in, and their own table out, with predictions."""

import re
import shlex
from ast import literal_eval
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import workbench as wb
from workbench.storage.writing import check_writable, write_atomically

if TYPE_CHECKING:  # the commands start at once, and import what they need when they run
    import pandas as pd

reading = partial(Option, rich_help_panel="Reading the files")
Text = Annotated[list[str] | None, reading(help="The text column, if it is not obvious. Give it twice to join two.")]
Sheet = Annotated[str | None, reading(help="The sheet of an Excel workbook that has several.")]
Encoding = Annotated[str | None, reading(help="If the file is not UTF-8: such as cp1252 for Excel on Windows, or gbk.")]
Header = Annotated[bool | None, reading(help="Whether the first row names the columns. Default: a guess.")]
Split = Annotated[str | None, reading(help="Only the rows, folder or file of this split, such as train.")]
Part = Annotated[str | None, reading(help="Only the rows, folder or file of this domain.")]
Out = Annotated[Path | None, Option(help="A .csv, .xlsx, .md or .tex file to write. Default: CSV on standard output.")]
Exact = Annotated[bool, Option("--exact", help="In CSV, put no apostrophe before a cell that starts like a formula.")]


def say(message: object) -> None:
    typer.echo(message, err=True)


def _domain(name: str, side: str = "", /, **options: Any) -> "wb.Domain":
    """A file, a folder or a named domain. Errors and notes name the options, not the arguments of read_domain."""
    from workbench.corpora import shelf
    from workbench.reading.domains import ARGUMENT

    def option(argument: re.Match) -> str:
        name, value = argument.groups()
        if value == "False":
            return f"--no-{side}{name}"
        if value in ("...", "True"):
            return f"--{side}{name}"
        values = literal_eval(value) if value.startswith("[") else [value.strip('"')]
        return " ".join(f"--{side}{name} {shlex.quote(one)}" for one in values)

    def reworded(message: object) -> str:
        return ARGUMENT.sub(option, str(message).replace("; label=False for none", ""))

    is_file = Path(name).exists() or (Path(name).suffix and name not in shelf.names())
    try:
        domain = wb.read_domain(name, **options) if is_file else wb.load_domain(name)
    except ValueError as error:
        raise ValueError(reworded(error)) from error
    say("\n  ".join([repr(domain), *(f"{reworded(what)}: {count:,}" for what, count in domain.notes.items())]))
    return domain


def _check_destination(path: Path, option: str, *others: str | Path) -> None:
    """It must be writable, and neither one of the other files of the command nor a file in one of its folders."""
    for other in (Path(name).resolve() for name in others):
        is_inside = path.exists() and other.exists() and (other in path.resolve().parents or path.samefile(other))
        if is_inside or path.resolve() == other:
            raise typer.BadParameter("That would overwrite another file of this command.", param_hint=option)
    check_writable(path)


def _check_out(out: Path | None, *inputs: str | Path) -> None:
    from workbench.export.saving import TABLE_FORMATS

    if out and out.suffix[1:].lower() not in TABLE_FORMATS:
        raise typer.BadParameter(f"The name must end in .{', .'.join(TABLE_FORMATS)}.", param_hint="--out")
    if out:
        _check_destination(out, "--out", *inputs)


def _write(table: "pd.DataFrame", out: Path | None, exact: bool) -> None:
    from workbench.export import spreadsheets
    from workbench.export.saving import table_bytes

    kind = out.suffix[1:].lower() if out else "csv"
    content = table_bytes(table, kind, exact=exact)
    caveat = spreadsheets.caveat(table, kind, exact)
    if caveat:
        say(caveat.replace("exact CSV", "--exact"))
    if out:
        write_atomically(out, content)
        say(f"Wrote {len(table):,} rows with their predictions to {out}")
    else:
        typer.echo(content.removeprefix("\ufeff".encode()), nl=False)


def _parameters(settings: list[str]) -> dict[str, object]:
    parameters = {}
    for name, _, value in (setting.partition("=") for setting in settings):
        try:
            parameters[name] = literal_eval(value)
        except (ValueError, SyntaxError):
            parameters[name] = value
    return parameters


def adapt(
    source: Annotated[str, Argument(help="A labeled file or folder, or a domain's name.")],
    target: Annotated[str, Argument(help="The file, folder or domain to predict. Any labels in it are ignored.")],
    out: Out = None,
    exact: Exact = False,
    method: Annotated[str | None, Option(help="Such as char-ngrams or ae-scl-sr. Default: the advised one.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", help="A parameter, as n_pivots=50, of --method or else of self-training.")
    ] = None,
    shares: Annotated[
        str, Option(help="The target's class shares, if you know them roughly, as spam=10%. A 0 rules a class out.")
    ] = "",
    save: Annotated[Path | None, Option(help="Also save the model to this file.")] = None,
    label: Annotated[str | None, reading(help="The name of the source's label column.")] = None,
    stars: Annotated[bool, reading("--stars", help="Turn ratings from 1 to 5 into negative and positive.")] = False,
    unlabeled: Annotated[list[str] | None, reading(help="A label that means none, such as -1.")] = None,
    text: Text = None,
    target_text: Text = None,
    sheet: Sheet = None,
    target_sheet: Sheet = None,
    encoding: Encoding = None,
    target_encoding: Encoding = None,
    header: Header = None,
    target_header: Header = None,
    split: Split = None,
    target_split: Split = None,
    domain: Part = None,
    target_domain: Part = None,
) -> None:
    """Learn from the source's labels and the target's text, and give the target's table back with predictions.

    --text, --sheet, --encoding and --header hold for both files, unless the target has its own, as --target-text.
    --split and --domain hold for the source alone.
    """
    from workbench.features.problem import encode_labels
    from workbench.methods import create
    from workbench.methods.shares import parse_shares, share_vector
    from workbench.reading.joining import with_spellings

    _check_out(out, source, target)
    if save:
        _check_destination(save, "--save", source, target, out or source)
    model = create(method or "self-training", **_parameters(settings or [])) if method or settings else None
    told = parse_shares(shares) or None
    ours = {"sheet": sheet, "split": split, "domain": domain}
    theirs = {"sheet": target_sheet or sheet, "split": target_split, "domain": target_domain}
    if Path(source).resolve() == Path(target).resolve() and ours == theirs:
        raise ValueError(f"The source and the target are the same domain ({source}). Give two different ones.")
    labeled = _domain(
        source, text=text, label=label, stars=stars, unlabeled=unlabeled, encoding=encoding, header=header, **ours
    )
    wanted = _domain(
        target,
        "target-",
        text=target_text or text,
        label=False,
        encoding=target_encoding or encoding,
        header=header if target_header is None else target_header,
        **theirs,
    )
    wanted = replace(wanted, texts=[], labels=[], unlabeled=wanted.texts + wanted.unlabeled)  # a named domain has some
    if model is None:
        advice = wb.advise(labeled, wanted, class_shares=told)
        say(advice)
        model = advice.model
        table = advice.predict_target()
    else:
        if told:
            share_vector(told, encode_labels(labeled.labels)[0])  # refuses an unknown class before the fit
        model.fit(labeled.texts, labeled.labels, labeled, wanted)
        if told:
            model = wb.with_shares(model, wanted.unlabeled, told)
        table = wb.predict_table(model, wanted, labeled)
    if save:
        wb.save(with_spellings(model, labeled), save)
    _write(table, out, exact)


def predict(
    model: Annotated[Path, Argument(help="A saved model.")],
    file: Annotated[Path, Argument(help="The texts, in any format that read_domain takes.")],
    out: Out = None,
    exact: Exact = False,
    text: Text = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    header: Header = None,
    split: Split = None,
    domain: Part = None,
) -> None:
    """Give a file's table back, every row and column as it was, with a saved model's predictions."""
    _check_out(out, model, file)
    fitted = wb.load(model)
    target = _domain(
        str(file), text=text, label=False, sheet=sheet, encoding=encoding, header=header, split=split, domain=domain
    )
    _write(wb.predict_table(fitted, target), out, exact)
