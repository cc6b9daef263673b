.PHONY: train-unified bench-unified test-trainer train-kbcen bench-kbcen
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

GRAPH = --graph --knowledge $(DATA)/knowledge/fvqa-triples.tsv --knowledge $(DATA)/knowledge/conceptnet.tsv
CUTS = $(RUNS)/kbcen-data

$(CUTS)/fvqa-train/questions.jsonl: | build
	bin/unirvqa dataset $(DATA)/questions/fvqa-train.jsonl $(GRAPH) --captions $(DATA)/questions/vinvl-captions.jsonl -o $(@D)

$(CUTS)/okvqa-train/questions.jsonl: $(CUTS)/fvqa-train/questions.jsonl
	bin/unirvqa dataset $(DATA)/questions/okvqa-train.jsonl $(GRAPH) --words-from $(<D)/words.jsonl -o $(@D)

train-kbcen: build $(CUTS)/okvqa-train/questions.jsonl ## Train the kbcen model on fvqa-train and okvqa-train, into bin/models/kbcen
	tools=$$(hack/tool.sh trainer) && $$tools/unirvqa-train kbcen $(CUTS)/fvqa-train $(CUTS)/okvqa-train -o $(RUNS)/kbcen/full
	rm -rf bin/models/kbcen
	bin/unirvqa model import $(RUNS)/kbcen/full/model -o bin/models/kbcen

bench-kbcen: train-kbcen ## Hold it against its ablations and SmolVLM's captions, and Go against PyTorch, on fvqa-test
	python3 hack/train_bench_kbcen.py $(DATA) $(RUNS)
