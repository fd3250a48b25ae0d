# Two images: `--target gateway` and `--target export`. Build from the repository's root.
ARG BASE=python:3.11-slim
FROM ${BASE} AS base
ENV HOME=/tmp PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore
# A new volume takes its owner from the folder that it covers.
RUN useradd --uid 1000 mindgate && install -d -o 1000 -g 1000 /audit /certs /models
ENTRYPOINT ["mindgate"]

FROM base AS export
# The package index of PyTorch's CPU build. PyPI's build brings CUDA, which an export never uses.
ARG TORCH_INDEX=""
RUN --mount=type=bind,target=/src test -z "$TORCH_INDEX" || \
    pip install --constraint /src/constraints.txt --no-deps --index-url "$TORCH_INDEX" torch
RUN --mount=type=bind,target=/src pip install --constraint /src/constraints.txt '/src[export]'
USER 1000:1000
CMD ["export", "--help"]

FROM base AS gateway
RUN --mount=type=bind,target=/src pip install --constraint /src/constraints.txt '/src[gateway]'
USER 1000:1000
EXPOSE 50051 9464
CMD ["serve"]
