"""Mass models by path or by name. Named ones are downloaded before any job starts."""

from pathlib import Path

from ringpool.errors import InputError, print_notes
from ringpool.files import user_path
from ringpool.population.catalog import fetch, is_known
from ringpool.settings import Settings
from ringpool.workflow.paths import MODELS


def model_path(model: str) -> Path:
    """Where a model's file is, from the survey folder."""
    return Path(MODELS, model.casefold()) if is_known(model) else user_path(model)


def download_models(settings: Settings) -> None:
    """A failed download is tried again at the next run, and holds up nothing but its masses."""
    for model in settings.mass_models.values():
        if is_known(model) and not model_path(model).exists():
            try:
                fetch(model, model_path(model))
            except InputError as error:
                print_notes(str(error))
