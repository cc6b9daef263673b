.PHONY: train-unified bench-unified test-trainer
# The runs and datasets. A stopped run resumes; remove its folder to start again.
RUNS ?= bin/train
FACTS = $(DATA)/knowledge/fvqa-facts.jsonl

$(RUNS)/fvqa-train/questions.jsonl: | build
	bin/unirvqa dataset $(DATA)/questions/fvqa-train.jsonl --knowledge $(FACTS) --words -o $(@D)

train-unified: build $(RUNS)/fvqa-train/questions.jsonl ## Train the small unified model on fvqa-train, into bin/models/unified
	tools=$$(hack/tool.sh trainer) && $$tools/unirvqa-train unified $(RUNS)/fvqa-train --preset small -o $(RUNS)/unified
	rm -rf bin/models/unified
	bin/unirvqa model import $(RUNS)/unified/model -o bin/models/unified

bench-unified: train-unified ## Hold it against the same base with no retrieval, and Go against PyTorch, on fvqa-test
	python3 hack/train_bench.py $(DATA) $(RUNS)

test-trainer: build ## Test the trainer: train tiny models, import them, serve them and compare with PyTorch
	tools=$$(hack/tool.sh trainer) && $$tools/pytest -q trainer/tests
