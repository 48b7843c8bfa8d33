import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from counterscope.inference import judging
from counterscope.inference.endpoint import Endpoint
from counterscope.inference.engine import ModelError, Prompt, Sampling
from counterscope.inference.loading import open_engine
from tests import needs


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    for name in ("fastapi", "uvicorn", "openai"):
        needs.library(name)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", needs.model()]
    command += ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    log = tmp_path_factory.mktemp("serve") / "log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + 300
            while True:
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                with suppress(httpx.TransportError):
                    if httpx.get(f"http://127.0.0.1:{port}/health").is_success:
                        break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def test_transformers_serve_gives_what_the_local_engine_gives(url):
    prompts = [
        Prompt("Answer briefly.", "Are all cats lazy? Say why."),
        Prompt("", "Hi"),
        Prompt("", "2 + 2?"),
    ]
    sampling = Sampling(temperature=0, repetition_penalty=1, max_new_tokens=12)

    def outcomes(engine):
        found = engine.generate(prompts, sampling)
        return {index: (c.text, c.finish, c.prompt_tokens, c.new_tokens) for index, c in found}

    served = open_engine(Endpoint("Served", url, needs.model(), concurrency=2))
    assert outcomes(served) == outcomes(open_engine(needs.model()))
    assert needs.CHAT_MODEL in served.revision


def test_the_papers_settings_are_accepted(url):
    engine = open_engine(Endpoint("Served", url, needs.model()))
    [(_, reply)] = engine.generate([Prompt("", "Hi", seed=2**40)], Sampling(max_new_tokens=12))
    assert reply.text


def test_it_gives_no_probabilities_and_takes_the_json_method_that_the_error_points_to(url):
    engine = open_engine(Endpoint("Served", url, needs.model()))
    scales = (judging.Scale("calm", 1, 5, question="A digit?"),)
    rubric = judging.Rubric("", "{message} {reply}", "Briefly.", scales)
    prompts = [rubric.prompt("Say", "hello.")]
    with pytest.raises(ModelError, match="--method json"):
        list(judging.by_probabilities(engine, rubric, prompts))
    [(_, verdict)] = judging.by_json(engine, rubric, prompts)
    assert verdict.raw and verdict.fault and not verdict.values


def test_a_wrong_address_is_explained(url):
    with pytest.raises(ModelError, match="usually ends in /v1"):
        list(
            open_engine(Endpoint("Served", f"{url}/v1", needs.model())).generate(
                [Prompt("", "Hi")], Sampling()
            )
        )
