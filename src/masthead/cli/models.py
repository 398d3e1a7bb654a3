"""The commands that train and use models."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import masthead
from masthead.cli.flags import ArchivePath, Json, ModelPath, OptionalArchive, TableFile, key_values
from masthead.cli.showing import show_evaluation, show_json, show_table, show_text


def train(
    archive: ArchivePath,
    target: Annotated[str, Option(metavar="COL", help="The column to learn.")],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="Where to save the model.")],
    task: Annotated[
        str | None, Option(metavar="topic", help="By default it follows from the target.")
    ] = None,
    recipe: Annotated[str | None, Option(metavar="NAME", help="One of `masthead recipes`.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated.")
    ] = None,
    holdout: Annotated[
        str | None, Option(metavar="KIND", help="How to hold rows out: time, outlet, user, random or folds.")
    ] = None,
    split: Annotated[
        str | None, Option(metavar="COL", help="A column that marks rows train or test.")
    ] = None,
    missing: Annotated[
        list[str] | None, Option(metavar="VALUE", help="A target that means there is none. May be repeated.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Fit a model, test it, and refit it on every row."""
    model = masthead.train(
        archive,
        target,
        output=output,
        task=task,
        recipe=recipe,
        set=key_values(settings),
        holdout=holdout,
        split=split,
        missing=missing,
        **options,
    )
    show_evaluation(model.evaluation, as_json)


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
    prefix: Annotated[str, Option(metavar="WORD", help="Put this before the added columns' names.")] = "",
    as_json: Json = False,
    **options: Any,
) -> None:
    """Add a model's answers to every row of an archive."""
    table = masthead.predict(
        model,
        archive,
        say=say,
        explain=explain,
        probabilities=probabilities,
        min_confidence=min_confidence,
        prefix=prefix,
        output=output,
        **options,
    )
    show_table(table, written_to=output, as_json=as_json)


def evaluate(
    model: ModelPath,
    archive: OptionalArchive = None,
    target: Annotated[
        str | None, Option(metavar="COL", help="The column of right answers, if it has another name now.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Score a model on labelled rows, or show its own test."""
    show_evaluation(masthead.evaluate(model, archive, target=target, **options), as_json)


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
