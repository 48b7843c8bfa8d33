"""The engine for OpenAI-compatible servers: vLLM, llama.cpp, Ollama and hosted ones."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Literal, TypeVar

import httpx

from counterscope.errors import InputError
from counterscope.inference import logprobs
from counterscope.inference.engine import Ask, Completion, ModelError, Prompt, Sampling, Weights
from counterscope.inference.retries import Abandoned, Caller, Refused
from counterscope.inference.thinking import SWITCHED_OFF, strip_thinking

T = TypeVar("T")
Server = Literal["vllm", "llama.cpp", "ollama", "other"]
SERVERS: dict[str, str] = {
    "vllm": "vLLM",
    "llama.cpp": "llama.cpp",
    "ollama": "Ollama",
    "other": "Another OpenAI-compatible server",
}
# The server's tokenizer is unknown, so these are the control tokens of the common model families.
CONTROL_TOKEN = re.compile(
    r"<[|｜][^\s<>]{1,40}>|<\w{1,40}\|>|</?(?:s|bos|eos|think|(?:start|end)_of_turn)>"
    r"|\[/?(?:INST|SYSTEM_PROMPT|THINK)\]"
)
NO_SYSTEM_ROLE = re.compile(r"system (?:role|messages?)\b.{0,20}not supported|roles must alternate", re.I)


@dataclass(frozen=True)
class Endpoint:
    """`url` is the base, such as http://localhost:8000/v1, and `model` the server's name for the model."""

    name: str
    url: str
    model: str
    api_key: str = field(default="", repr=False)
    server: Server = "other"
    concurrency: int = 8
    timeout: float = 120

    def __post_init__(self) -> None:
        try:
            url = httpx.URL(self.url.strip())
        except httpx.InvalidURL:
            url = httpx.URL()
        # These messages never quote the address or the key, in case one holds the other.
        if url.scheme not in ("http", "https") or not url.host:
            raise InputError("The address must look like http://localhost:8000/v1.", field="url")
        if url.userinfo or url.query or url.fragment:
            raise InputError(
                "The address must hold no password, ? or #. Put the key in its own field.", field="url"
            )
        if not re.fullmatch(r"[!-~]*", self.api_key.strip()):
            raise InputError("The key has a space or an odd character. Paste it again.", field="api_key")
        if not self.model.strip():
            raise InputError("Give the name that the server uses for the model.", field="model")
        if self.server not in SERVERS:
            raise InputError(f"The server must be one of {', '.join(SERVERS)}.", field="server")
        if not 1 <= self.concurrency <= 256:
            raise InputError("Concurrency must be from 1 to 256.", field="concurrency")
        if not 0 < self.timeout <= 3600:
            raise InputError("The time-out must be above 0 and at most 3,600 seconds.", field="timeout")

    @property
    def base_url(self) -> str:
        url = self.url.strip().rstrip("/").removesuffix("/chat/completions")
        return f"{url}/v1" if httpx.URL(url).path == "/" else url


def request_settings(server: str, sampling: Sampling, seed: int) -> tuple[dict[str, Any], list[str]]:
    """The fields to send, and notes on what cannot apply. Servers fill omitted fields in their own ways."""
    settings: dict[str, Any] = {
        "temperature": sampling.temperature,
        "top_p": sampling.top_p,
        "max_tokens": sampling.max_new_tokens,
        # The range that every server takes; to llama.cpp, -1 and 2**32 - 1 mean a random seed.
        "seed": seed % 2**31,
        "frequency_penalty": 0,
        "presence_penalty": 0,
    }
    notes = []
    if server in ("vllm", "llama.cpp"):
        settings |= {"top_k": 0, "min_p": 0, "chat_template_kwargs": dict(SWITCHED_OFF)}
    if server == "vllm":
        # Older releases refuse a top_k of 0, and all take -1.
        settings |= {"repetition_penalty": sampling.repetition_penalty, "top_k": -1}
    elif server == "llama.cpp":
        # By default its penalty covers only the last 64 tokens, not the prompt and the whole reply.
        settings |= {"repeat_penalty": sampling.repetition_penalty, "repeat_last_n": 4096}
    elif server == "ollama":
        settings["reasoning_effort"] = "none"
        notes.append("repetition_penalty cannot be sent to Ollama: its Modelfile decides that, and top_k")
    elif sampling.repetition_penalty != 1:
        notes.append("repetition_penalty was not sent: the OpenAI protocol has no such setting")
    return settings, notes


class EndpointEngine:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.name = endpoint.name
        self._reported = ""
        self._fold_system = False

    @property
    def revision(self) -> str:
        """The model and fingerprint in the latest reply; before the first, the model asked for."""
        return self._reported or self.endpoint.model

    def generate(
        self, prompts: Sequence[Prompt], sampling: Sampling, json_schema: dict[str, Any] | None = None
    ) -> Iterator[tuple[int, Completion]]:
        extra = {}
        if json_schema:
            nested = {"name": "answer", "strict": True, "schema": json_schema}
            extra["response_format"] = {"type": "json_schema", "json_schema": nested}
        return self._each(prompts, lambda caller, prompt: self._complete(caller, prompt, sampling, extra)[0])

    def weigh(self, prompts: Sequence[Prompt], asks: Sequence[Ask]) -> Iterator[tuple[int, list[Weights]]]:
        # A prompt's asks go one after another, so that the server can reuse its reading of the first.
        return self._each(prompts, lambda caller, prompt: [self._ask(caller, prompt, ask) for ask in asks])

    def _ask(self, caller: Caller, prompt: Prompt, ask: Ask) -> Weights:
        asked = replace(prompt, user=f"{prompt.user}\n\n{ask.question}")
        try:
            completion, choice = self._complete(caller, asked, logprobs.SAMPLING, logprobs.FIELDS)
        except Refused as error:
            if error.code == "rejected" and "logprobs" in str(error):
                raise logprobs.unavailable(self.name, f" {error}") from None
            raise
        return Weights(logprobs.read(self.name, choice, ask.options), completion.text, completion.details)

    def _each(
        self, prompts: Sequence[Prompt], call: Callable[[Caller, Prompt], T]
    ) -> Iterator[tuple[int, T]]:
        endpoint = self.endpoint
        caller = Caller(endpoint.name, endpoint.api_key.strip(), endpoint.timeout, endpoint.concurrency)
        pool = ThreadPoolExecutor(endpoint.concurrency, thread_name_prefix="endpoint")
        unsent = iter(enumerate(prompts))
        running: dict[Future[T], int] = {}
        failure: ModelError | None = None
        try:
            while True:
                # Requests go out only as replies are taken, so stopping early wastes few paid calls.
                if not caller.stopping.is_set():
                    for index, prompt in islice(unsent, endpoint.concurrency - len(running)):
                        running[pool.submit(call, caller, prompt)] = index
                if not running:
                    break
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    index = running.pop(future)
                    try:
                        result = future.result()
                    except Abandoned:
                        continue
                    except ModelError as error:
                        if failure is None or failure.code == "prompt_too_long":
                            failure = error
                        # One overlong message is no reason to leave the other prompts unanswered.
                        if error.code != "prompt_too_long":
                            caller.stopping.set()
                        continue
                    yield index, result
        finally:
            caller.close()
            pool.shutdown(wait=False, cancel_futures=True)
        if failure:
            raise failure

    def _complete(
        self, caller: Caller, prompt: Prompt, sampling: Sampling, extra: dict[str, Any]
    ) -> tuple[Completion, dict[str, Any]]:
        """The reply, and the server's own record of it. `extra` holds further fields to send."""
        settings, notes = request_settings(self.endpoint.server, sampling, prompt.seed)
        settings |= extra
        messages = prompt.messages()
        for message in messages:
            message["content"] = message["content"].encode(errors="replace").decode()
        if any(CONTROL_TOKEN.search(message["content"]) for message in messages):
            notes.append("control tokens in the text were broken up with a zero-width space")
            for message in messages:
                message["content"] = CONTROL_TOKEN.sub(_break_up, message["content"])
        folded = bool(prompt.system) and self._fold_system
        if folded:
            notes.append("system turn folded into the user turn")
            system = messages.pop(0)["content"]
            messages[0]["content"] = f"{system}\n\n{messages[0]['content']}"

        body = {"model": self.endpoint.model, "messages": messages, "stream": False, **settings}
        try:
            answer, seconds = caller.post(f"{self.endpoint.base_url}/chat/completions", body)
        except Refused as error:
            if folded or not prompt.system or not NO_SYSTEM_ROLE.search(str(error)):
                raise
            self._fold_system = True
            return self._complete(caller, prompt, sampling, extra)

        try:
            choice, usage = answer["choices"][0], answer.get("usage") or {}
            whole = _text_of(choice["message"].get("content"))
            reason = choice.get("finish_reason")
            counts = int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0)
            text = strip_thinking(whole or _text_of(choice["message"].get("refusal")))
        except (AttributeError, LookupError, TypeError, ValueError):
            raise ModelError(
                f"{self.name} answered, but not with a chat completion. Check that its address is the base "
                f"of an OpenAI-compatible API, usually ending in /v1. It said: {caller.quote(str(answer))}",
                code="bad_answer",
            ) from None
        if len(text) < len(whole):
            notes.append("thinking removed from the reply")
        if not usage:
            notes.append("the server gave no token counts")
        if reason not in ("stop", "length", None):
            notes.append(f"the server's finish reason was {caller.quote(str(reason))}")
        served = caller.quote(str(answer.get("model") or self.endpoint.model))
        build = caller.quote(str(answer.get("system_fingerprint") or ""))
        self._reported = revision = f"{served} {build}".strip()
        completion = Completion(
            text=caller.scrub(text).strip(),
            finish="length" if reason in ("length", "content_filter") else "stop",
            prompt_tokens=counts[0],
            new_tokens=counts[1],
            seconds=seconds,
            rendered=json.dumps(messages, ensure_ascii=False, indent=2),
            details={
                "engine": "endpoint",
                "server": self.endpoint.server,
                "model": self.endpoint.model,
                "revision": revision,
                "fingerprint": build,
                "settings": settings,
                "notes": notes,
            },
        )
        return completion, choice


def _break_up(token: re.Match[str]) -> str:
    return f"{token[0][0]}\u200b{token[0][1:]}"


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    # JSON can carry half a surrogate pair or a NUL, which PostgreSQL will not store.
    return (content or "").encode(errors="replace").decode().replace("\0", "")
