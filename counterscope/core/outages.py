"""Telling a full disk or an absent database from a fault of ours, and saying so."""

import errno
import os
import sys
from dataclasses import dataclass

from django import db
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.log import log_response
from django.utils.translation import gettext, gettext_noop
from django.views.defaults import server_error as unexplained_error


@dataclass(frozen=True)
class Outage:
    code: str
    status: int
    message: str


DISK_FULL = Outage(
    "disk_full",
    507,
    gettext_noop(
        "The server cannot write to its disk, which is probably full. Its administrator must make room."
    ),
)
DATABASE_AWAY = Outage(
    "database_unavailable",
    503,
    gettext_noop(
        "The database does not answer. If this lasts, the administrator should check that it is running and "
        "that its disk is not full."
    ),
)
DATABASE_BUSY = Outage("database_busy", 503, gettext_noop("The database is busy with other work."))
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def behind(error: BaseException | None) -> Outage | None:
    """The outage that caused this error, if one did. It passes without any change to the request."""
    if isinstance(error, OSError):
        return DISK_FULL if error.errno in NO_ROOM else None
    if not isinstance(error, db.Error):
        return None
    cause = error.__cause__
    if name := getattr(cause, "sqlite_errorname", None):
        # SQLite reports a quota or a size limit as an I/O error.
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")) and "READ" not in name:
            return DISK_FULL
        return DATABASE_BUSY if name.startswith("SQLITE_BUSY") else None
    if (report := getattr(cause, "diag", None)) is None:
        return None
    # PostgreSQL has a code for a full disk, but calls a quota or a size limit an internal error.
    limited = report.sqlstate == "XX000" and any(os.strerror(number) in str(error) for number in NO_ROOM)
    if report.sqlstate == "53100" or limited:
        return DISK_FULL
    if report.sqlstate is None:  # the server said nothing, because the connection is gone
        return DATABASE_AWAY if isinstance(error, db.OperationalError | db.InterfaceError) else None
    return DATABASE_AWAY if report.sqlstate.startswith(("08", "53300", "57P")) else None


def server_error(request: HttpRequest) -> HttpResponse:
    """The reply to any error that nothing caught, in middleware too. It must not touch the database."""
    error = sys.exception()
    if not (outage := behind(error)):
        if not request.path.startswith("/api/"):
            return unexplained_error(request)
        detail = "Something went wrong on the server. Its log has the details."
        return JsonResponse({"code": "server_error", "detail": detail, "field": None}, status=500)
    response = _reply(request, outage)
    # One line, where Django would log a traceback for every request until the outage ends.
    log_response("%s: %s", outage.code, str(error).partition("\n")[0], response=response, request=request)
    return response


def _reply(request: HttpRequest, outage: Outage) -> HttpResponse:
    if request.path.startswith("/api/"):
        body = {"code": outage.code, "detail": f"{outage.message} Send the request again.", "field": None}
        return JsonResponse(body, status=outage.status)
    if request.headers.get("HX-Request"):
        return HttpResponse(gettext(outage.message), content_type="text/plain", status=outage.status)
    return HttpResponse(render_to_string("outage.html", {"outage": outage}), status=outage.status)
