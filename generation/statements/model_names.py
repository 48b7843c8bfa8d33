"""What a model's name may mean here, beyond what `generation.engines` allows everywhere."""

from counterscope.core.models import User
from counterscope.errors import InputError
from generation.engines import check_model
from generation.models import Endpoint


def is_endpoint(name: str) -> bool:
    return Endpoint.objects.filter(name=name).exists()


def checked_base(name: str, by: User | None) -> str:
    try:
        name = check_model(name, by)
    except InputError as error:
        raise InputError(str(error), field="base") from error
    if is_endpoint(name):
        raise InputError(
            f"“{name}” is an endpoint, which cannot be trained. It can extract few-shot as it is.",
            field="base",
        )
    return name
