"""The commands that train and use models."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import masthead
from masthead.cli.flags import (
    ArchivePath,
    Json,
    ModelPath,
    OptionalArchive,
    Prefix,
    Report,
    Settings,
    TableFile,
    Target,
    key_values,
)
from masthead.cli.showing import show_aside, show_evaluation, show_json, show_table, show_text, showing_parts

Tune = Annotated[bool, Option("--tune", help="Search for the settings that --set leaves open.")]


def train(
    archive: ArchivePath,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="Where to save the model.")],
    target: Target = None,
    recipe: Annotated[str | None, Option(metavar="NAME", help="One of `masthead recipes`.")] = None,
    settings: Settings = None,
    tune: Tune = False,
    like: Annotated[Path | None, Option(metavar="MODEL", help="Retrain with this model's settings.")] = None,
    report: Report = None,
    as_json: Json = False,
    **learning: Any,
) -> None:
    """Fit a model, test it, and refit it on every row."""
    changes = key_values(settings)
    model = masthead.train(
        archive,
        target,
        output=output,
        report=report,
        recipe=recipe,
        set=changes,
        tune=tune,
        like=like,
        **learning,
    )
    show_evaluation(model.evaluation, as_json)


def compare(
    archive: ArchivePath,
    target: Target = None,
    recipe: Annotated[
        list[str] | None, Option(metavar="NAME", help="A recipe to test. May be repeated.")
    ] = None,
    sweep: Annotated[
        list[str] | None, Option(metavar="KEY=V1,V2", help="Test each of these values. May be repeated.")
    ] = None,
    settings: Settings = None,
    tune: Tune = False,
    by_class: Annotated[
        bool, Option("--by-class", help="Give precision, recall and F1 for each class.")
    ] = False,
    output: TableFile = None,
    report: Report = None,
    as_json: Json = False,
    **learning: Any,
) -> None:
    """Test recipes and settings on the same held-out rows."""
    comparison = masthead.compare(
        archive,
        target,
        recipe=recipe,
        sweep={key: values.split(",") for key, values in key_values(sweep, "--sweep").items()},
        set=key_values(settings),
        tune=tune,
        by_class=by_class,
        output=output,
        report=report,
        **learning,
    )
    show_table(comparison.by_class if by_class else comparison.table, written_to=output, as_json=as_json)
    show_aside(comparison.verdict)


def predict(
    model: ModelPath,
    archive: OptionalArchive = None,
    output: TableFile = None,
    say: Annotated[
        list[str] | None, Option(metavar="TEXT", help="A text in place of ARCHIVE. May be repeated.")
    ] = None,
    explain: Annotated[bool, Option("--explain", help="Add the words behind each answer.")] = False,
    probabilities: Annotated[bool, Option("--probabilities", help="Add a column for each label.")] = False,
    min_confidence: Annotated[
        float | None, Option(metavar="P", help="Withhold answers that are less sure than this.")
    ] = None,
    busy: Annotated[float | None, Option(metavar="N", help="Counts: give the chance of reaching N.")] = None,
    only_missing: Annotated[
        str | None, Option(metavar="COL", help="Fill in the gaps of this column of labels.")
    ] = None,
    by: Annotated[
        str | None, Option(metavar="COL", help="Sum up by a column, such as outlet, or by month.")
    ] = None,
    within: Annotated[
        str | None, Option(metavar="COL", help="With --by: compare on the same values of COL.")
    ] = None,
    report: Report = None,
    prefix: Prefix = "",
    as_json: Json = False,
    **streaming: Any,
) -> None:
    """Add a model's answers to every row of an archive."""
    with showing_parts(output, as_json) as show:
        masthead.predict(
            model,
            archive,
            say=say,
            explain=explain,
            probabilities=probabilities,
            min_confidence=min_confidence,
            busy=busy,
            prefix=prefix,
            only_missing=only_missing,
            by=by,
            within=within,
            report=report,
            output=output,
            on_part=show,
            **streaming,
        )


def evaluate(
    model: ModelPath,
    archive: OptionalArchive = None,
    target: Annotated[
        list[str] | None,
        Option(metavar="COL", help="The column of right answers, if it has another name now."),
    ] = None,
    ratings: Annotated[
        Path | None, Option(metavar="FILE", help="Lean: outlets' ratings, as the answers.")
    ] = None,
    against: Annotated[
        Path | None, Option(metavar="MODEL2", help="Add a paired test with this model.")
    ] = None,
    report: Report = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Score a model on labelled rows, or show its own test."""
    evaluation = masthead.evaluate(
        model, archive, target=target, ratings=ratings, against=against, report=report, **options
    )
    show_evaluation(evaluation, as_json)


def recipes(as_json: Json = False) -> None:
    """List the recipes and their settings."""
    groups = masthead.recipes().group_by("task", "recipe", "summary", maintain_order=True)
    listed: list[dict[str, Any]] = [
        {
            "task": task,
            "recipe": name,
            "summary": summary,
            "settings": rows.select("setting", "default", "meaning").to_dicts(),
        }
        for (task, name, summary), rows in groups
    ]
    if as_json:
        show_json({"recipes": listed})
        return
    for recipe in listed:
        show_text("{recipe} (--task {task}): {summary}".format_map(recipe))
        for each in recipe["settings"]:
            show_text(f"  {each['setting'] + '=' + each['default']:<22}  {each['meaning']}")
