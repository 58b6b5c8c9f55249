PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# pip compiles modules on one core, which takes minutes. CI compiles only those that it imports.
PIP := $(BIN)/python -m pip install --quiet --no-compile
INSTALL := $(PIP) --constraint constraints.txt
COMPILE := $(if $(CI),,$(BIN)/python -W ignore -m compileall -qq -j 0 $(VENV) || true)
TORCH := $(shell grep '^torch==' constraints.txt)
DEMO := demo.index
BUILD := index sample/questions.jsonl --links sample/links.csv --index $(DEMO)
ASK := query "There is grey liquid on top of my starter" --index $(DEMO) -k 3
EVALUATE := evaluate --index $(DEMO) --model fusion --model nn --model lstm

# Or else every process that a test starts would compile askalike again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint bench lock

demo: $(VENV)/.installed
	@printf '\n1. Index a small sample forum, with its known duplicates.\n\n$$ askalike $(BUILD)\n'
	@$(BIN)/askalike $(BUILD) || $(BIN)/askalike $(BUILD) --encoder none
	@printf '\n2. Ask whether a new question has been asked before.\n\n$$ askalike $(ASK)\n'
	@$(BIN)/askalike $(ASK)
	@printf '\n3. Train three rerankers on the older questions, and test them on the newer.\n'
	@printf '\n$$ askalike $(EVALUATE)\n'
	@$(BIN)/askalike $(EVALUATE)
	@printf '\nThe sample is model-written and model-labelled, so its figures say nothing of quality.\n'

# One thread for each worker, since the idle threads of torch and BLAS spin on the other's core.
# Nor is there a core to spare for a build's own processes.
test: $(VENV)/.installed-dev
	OMP_NUM_THREADS=1 LOKY_MAX_CPU_COUNT=1 $(BIN)/python -m pytest --numprocesses 2 \
	  --dist loadgroup --no-loadscope-reorder

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks.speed

# Pins what a new environment gets today. torch stays as it is pinned.
lock:
	rm -rf build/lock && $(MAKE) VENV=build/lock build/lock/.torch
	build/lock/bin/python -m pip install --quiet '.[dev,bench]'
	build/lock/bin/python -m pip freeze --exclude askalike | sed 's/+cpu$$//' > constraints.txt
	awk -F == 'NR == FNR { pin[$$1] = $$0; next } { print ($$1 in pin) ? pin[$$1] : $$0 }' \
	  constraints.txt action/requirements.txt > build/lock/action.txt
	mv build/lock/action.txt action/requirements.txt

# A plain install of torch pulls gigabytes of CUDA on Linux. So try a wheel at hand, then the CPU
# build, which uv knows where to find.
$(VENV)/.torch:
	$(PYTHON) -m venv $(VENV)
	$(PIP) --no-index --no-deps $(TORCH) 2>/dev/null || \
	{ $(BIN)/python -m pip install --quiet uv && \
	  $(BIN)/uv pip install --quiet --python $(BIN)/python --torch-backend cpu $(TORCH); } || \
	$(PIP) $(TORCH)
	touch $@

$(VENV)/.installed: pyproject.toml constraints.txt | $(VENV)/.torch
	$(INSTALL) --editable .
	$(COMPILE)
	touch $@

$(VENV)/.installed-%: pyproject.toml constraints.txt | $(VENV)/.torch
	$(INSTALL) --editable '.[$*]'
	$(COMPILE)
	touch $@
