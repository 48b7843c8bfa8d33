# One image for the web server and the workers. --build-arg TORCH=cuda makes the one for GPU workers.
FROM python:3.11-slim-bookworm AS build
ARG TORCH=cpu
# uv, unlike pip, can find torch's CPU build, which is gigabytes smaller than the default one.
RUN pip install --no-cache-dir uv==0.13.15 && python -m venv /opt/counterscope
ENV VIRTUAL_ENV=/opt/counterscope UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
WORKDIR /source

# The libraries first, so that a change to the code does not fetch them again.
COPY pyproject.toml constraints.txt ./
RUN case "$TORCH" in \
      cpu) export UV_TORCH_BACKEND=cpu ;; \
      cuda) ;; \
      *) echo "TORCH must be cpu or cuda." >&2; exit 1 ;; \
    esac \
    && uv pip install --constraint constraints.txt --requirement pyproject.toml --extra models
COPY . .
RUN uv pip install --no-deps .

FROM python:3.11-slim-bookworm
ARG TORCH=cpu
# On a GPU, torch compiles some of its kernels at first use.
RUN if [ "$TORCH" = cuda ]; then \
      apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev \
      && rm -rf /var/lib/apt/lists/*; \
    fi
# A new volume takes its owner from the folder that it covers.
RUN useradd --create-home --uid 1000 counterscope \
    && install -d -o counterscope -g counterscope -m 700 /data /files /models
COPY --from=build /opt/counterscope /opt/counterscope
ENV PATH=/opt/counterscope/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    COUNTERSCOPE_HOME=/data \
    COUNTERSCOPE_FILES=/files \
    HF_HOME=/models
USER counterscope
WORKDIR /home/counterscope
EXPOSE 8000
CMD ["counterscope", "serve", "--host", "0.0.0.0"]
