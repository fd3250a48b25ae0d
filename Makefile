PYTHON ?= python3
# The package index of PyTorch's CPU build, for a machine without a GPU. PyPI's build brings CUDA.
TORCH_INDEX ?=
BIN := .venv/bin
PIP_INSTALL := $(BIN)/pip install --constraint constraints.txt

.PHONY: install serve test test-slow test-images lint stubs

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 13) or sys.exit("The server needs Python 3.11 or 3.12. Name one: make serve PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(if $(TORCH_INDEX),$(PIP_INSTALL) --no-deps --index-url '$(TORCH_INDEX)' torch)
	$(PIP_INSTALL) --editable '.[dev]'
	touch $@

serve: install
	exec $(BIN)/mindgate serve

test: install
	$(BIN)/pytest

test-slow: install
	$(BIN)/pytest -m slow

# As root, with buildah, debootstrap and iproute2.
test-images: install
	$(BIN)/pytest -m images -rP

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

stubs: install
	PATH=$(BIN):$$PATH python -m grpc_tools.protoc -I protos protos/mindgate/v1/screening.proto \
		--python_out=protos --grpc_python_out=protos --mypy_out=quiet:protos --mypy_grpc_out=quiet:protos
