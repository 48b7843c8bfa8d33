"""Posting JSON to a model server: time-outs, retries, and errors that never hold the key."""

import json
import logging
import math
import random
import re
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote

import httpx

from counterscope.inference.engine import ModelError

logger = logging.getLogger(__name__)

ATTEMPTS = 6
FIRST_WAIT = 1.0
LONGEST_WAIT = 30.0
# A server that asks for more is out of quota for now; the job is better resumed than left hanging.
LONGEST_RETRY_AFTER = 300.0
LARGEST_ANSWER = 16 * 2**20
TOO_LONG = re.compile(r"context[ _](?:length|size|window)|maximum model length|prompt is too long", re.I)


class Refused(ModelError):
    """An answer that asking again would not change."""


class Abandoned(Exception):
    """The call is ending, so the request was not tried again."""


def retry_after(header: str | None) -> float | None:
    """The seconds that a Retry-After header asks for, whether it gives a number or a date."""
    if not header:
        return None
    with suppress(ValueError):
        seconds = float(header)
        return max(0.0, seconds) if math.isfinite(seconds) else None
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(header)
        return max(0.0, (date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds())
    return None


class Caller:
    """Shared by the threads of one call."""

    def __init__(self, name: str, api_key: str, timeout: float, connections: int) -> None:
        self.name, self.timeout = name, timeout
        self.stopping = threading.Event()
        self._key = api_key
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {api_key}"} if api_key else {},
            timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
            limits=httpx.Limits(max_connections=connections, max_keepalive_connections=connections),
            # A redirect would send the messages to an address that no administrator chose.
            follow_redirects=False,
        )
        self._lock = threading.Lock()
        self._not_before = 0.0
        # Each request in flight earns 1/n of every second in which there are n, as a row of a batch does.
        self._in_flight, self._earned, self._since = 0, 0.0, 0.0

    def close(self) -> None:
        self.stopping.set()
        self._client.close()

    def post(self, url: str, body: dict[str, Any]) -> tuple[Any, float]:
        """The decoded answer, and this request's share of the time."""
        wait = 0.0
        for attempt in range(1, ATTEMPTS + 1):
            self._pause(wait)
            wait = min(LONGEST_WAIT, FIRST_WAIT * 2 ** (attempt - 1)) * random.uniform(0.5, 1)
            start = self._count(+1)
            try:
                response, text = self._send(url, body)
            except httpx.TimeoutException:
                fault = f"no answer within {self.timeout:g} seconds"
                continue
            except httpx.RequestError as error:
                fault = f"the connection failed ({self.quote(str(error)) or type(error).__name__})"
                continue
            finally:
                seconds = self._count(-1) - start
            if response.is_success:
                try:
                    return json.loads(text), seconds
                except ValueError:
                    return text, seconds
            fault = f"HTTP {response.status_code} ({self.quote(_complaint(text))})"
            if response.status_code not in (408, 429) and response.status_code < 500:
                raise self._refusal(response.status_code, fault)
            logger.info("%s, attempt %d of %d: %s", self.name, attempt, ATTEMPTS, fault)
            self._hold_back(retry_after(response.headers.get("Retry-After")), fault)
        raise ModelError(
            f"{self.name} failed {ATTEMPTS} times; the last time: {fault}. Check that the server is running "
            "at its address, or lower its concurrency or raise its time-out, then resume the job.",
            code="unreachable",
        )

    def scrub(self, text: str) -> str:
        # Local servers are given placeholders such as "none" or "ollama", which are also ordinary words.
        if len(self._key) < 8:
            return text
        for form in (self._key, json.dumps(self._key)[1:-1], quote(self._key, safe="")):
            text = text.replace(form, "[key]")
        return text

    def quote(self, text: str) -> str:
        """A server's words, made fit for a page or a log. The key goes first, lest half of it be left."""
        if re.match(r"\s*<(!doctype html|html)", text, re.IGNORECASE):
            title = re.search(r"<title>([^<]*)", text, re.IGNORECASE)
            text = "a web page" + (f", “{title[1].strip()}”" if title else "")
        text = self.scrub(text)
        if self._key:
            text = re.sub(rf"(?<!\w){re.escape(self._key)}(?!\w)", "[key]", text)
        return " ".join(text.encode(errors="replace").decode().replace("\0", "").split())[:300]

    def _send(self, url: str, body: dict[str, Any]) -> tuple[httpx.Response, str]:
        # httpx times each read, so a server that drips bytes would never time out.
        deadline = time.monotonic() + self.timeout
        content = bytearray()
        with self._client.stream("POST", url, json=body) as response:
            for chunk in response.iter_bytes():
                content += chunk
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("too slow")
                if len(content) > LARGEST_ANSWER:
                    break
        return response, content.decode(errors="replace")

    def _count(self, change: int) -> float:
        with self._lock:
            now = time.perf_counter()
            if self._in_flight:
                self._earned += (now - self._since) / self._in_flight
            self._in_flight, self._since = self._in_flight + change, now
            return self._earned

    def _pause(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not self.stopping.is_set():
            left = max(until, self._not_before) - time.monotonic()
            if left <= 0:
                return
            self.stopping.wait(left)
        raise Abandoned

    def _hold_back(self, seconds: float | None, fault: str) -> None:
        """Retry-After holds for every thread: the limit is on the key, not on one request."""
        if seconds is None:
            return
        if seconds > LONGEST_RETRY_AFTER:
            raise ModelError(
                f"{self.name} asks for a wait of {seconds / 60:,.0f} minutes: {fault}. Resume the job then.",
                code="rate_limited",
            )
        with self._lock:
            self._not_before = max(self._not_before, time.monotonic() + seconds)

    def _refusal(self, status: int, fault: str) -> Refused:
        if status in (401, 403):
            code, advice = "unauthorised", "Ask an administrator to check the endpoint's key."
        elif status < 400:
            code, advice = "redirected", "Redirects are not followed: give the endpoint its final address."
        elif status in (404, 405):
            code, advice = "missing", "Check the model's name and the address, which usually ends in /v1."
        elif TOO_LONG.search(fault):
            code, advice = "prompt_too_long", "Shorten the prompt, or give the server a longer context."
        else:
            code, advice = "rejected", "Check the endpoint's kind of server, its model and the settings."
        return Refused(f"{self.name} answered {fault}. {advice}", code=code)


def _complaint(text: str) -> str:
    """The message in an error's body, wherever this server puts it."""
    try:
        found = json.loads(text)
    except ValueError:
        return text
    for key in ("error", "detail", "message"):
        if isinstance(found, dict) and found.get(key):
            found = found[key]
    return str(found)
