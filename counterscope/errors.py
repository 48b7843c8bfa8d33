"""Errors that a user can put right. Pages, the API and commands show them without a traceback."""

from collections.abc import Sequence


class InputError(ValueError):
    """A wrong file, form or command. The message names the cause and the place.

    `field` is the form field or question at fault, and `code` a stable name for programs.
    """

    status = 400

    def __init__(self, message: str, *, code: str = "invalid", field: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.field = field


class Conflict(InputError):
    """A sound request that the present state does not allow, such as an edit in a closed round."""

    status = 409


class Refused(InputError):
    """A member who may not go on for now, such as one who has yet to give consent.

    `title` heads the page that says so, and `way_on` is the label and the address of a link on it.
    """

    status = 403

    def __init__(self, message: str, *, code: str, title: str, way_on: tuple[str, str] | None = None) -> None:
        super().__init__(message, code=code)
        self.title = title
        self.way_on = way_on


class FileFaults(InputError):
    """All that is wrong with a file, so that it can be mended in one go."""

    SHOWN, MOST = 10, 1000
    # The address of the rows at fault as a file, once an import has stored them.
    download: str | None = None

    def __init__(self, faults: Sequence[str]) -> None:
        self.faults = list(faults)
        lines = self.faults[: self.SHOWN]
        if len(self.faults) > self.SHOWN:
            cut = "at least " * (len(self.faults) >= self.MOST)
            lines.append(f"… and {cut}{len(self.faults) - self.SHOWN:,} more.")
        super().__init__("\n".join(lines), code="bad_file")
