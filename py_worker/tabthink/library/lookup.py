"""Asks a hub, or a folder, what must be fetched for a choice."""

from dataclasses import dataclass, replace

from tabthink.errors import TabthinkError
from tabthink.library.folders import named_apart
from tabthink.library.hub import Repository
from tabthink.library.manifest import FOLDER, Manifest
from tabthink.library.offers import offered_files
from tabthink.library.ports import Network
from tabthink.library.recipe import Recipe
from tabthink.library.selection import Require, select
from tabthink.library.store import Store
from tabthink.library.variants import variants_in
from tabthink.library.wanted import Wanted
from tabthink.protocol.loading import (
    OfferedFile,
)


@dataclass(slots=True)
class Listed:
    manifest: Manifest
    recipes: dict[str, Recipe]
    files: list[OfferedFile] | None


async def look_up(
    wanted: Wanted, network: Network, store: Store, require: Require | None, *, with_files: bool
) -> Listed:
    """`with_files` also lists the other forms of the model. Raises Transient where another try may help."""
    model, ask, room = wanted.model, wanted.ask, wanted.room
    repository = Repository(network, wanted.hub, model)
    await repository.look(ask, wanted.choice.files)
    try:
        selection = await select(model, repository, ask, room, require)
    except TabthinkError as error:
        if any(each.may_run and not ask.takes(each) for each in variants_in(repository.paths)):
            # The page then offers to show them.
            error.params |= {"others": model}
        raise
    variant, recipes = selection.variant, selection.recipes
    files = [
        replace(repository.files[path], kept=recipes[path].size if path in recipes else None)
        for path in selection.small + selection.large
    ]
    manifest = Manifest(
        model, wanted.hub, variant.dtype, variant.weights, files, repository.commit, selection.holds
    )
    manifest.context = selection.footprint.trained
    if wanted.hub == FOLDER:
        manifest = await named_apart(manifest, repository, store)
    return Listed(
        manifest, recipes, await offered_files(repository, selection, ask, room) if with_files else None
    )
