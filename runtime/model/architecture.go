package model

import (
	"errors"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/convert"
)

// architecture is all that differs between kinds of model, from a recipe to an
// open bundle. What differs in answering is a method of package answer.
type architecture struct {
	// complete checks a recipe, and fills in what it leaves out.
	complete func(*recipe) error
	// parts lists the checkpoints to convert. Those that the recipe lacks are nil.
	parts func(recipe) []part
	// open gives a model its retriever and, if the bundle can answer, its guesser and image tower.
	open func(*Model)
}

var architectures = map[string]architecture{
	bundle.Composed:            {completeComposed, composedParts, (*Model).openComposed},
	bundle.UnifiedArchitecture: {completeUnified, unifiedParts, (*Model).openUnified},
	bundle.KBCENArchitecture:   {completeKBCEN, kbcenPartsOf, (*Model).openKBCEN},
}

// The files that each checkpoint of a kind has.
var (
	textFiles  = []string{convert.ConfigFile, convert.TokenizerFile, convert.WeightsFile}
	imageFiles = append([]string{convert.PreprocessorFile}, textFiles...)
)

func (r recipe) linkerPart() part {
	return part{r.Linker, "linker", imageFiles, nil, (*convert.Converter).SigLIP}
}

func completeComposed(r *recipe) error {
	switch {
	case r.Model != nil || r.Unified != nil:
		return errors.New(`"model" and "unified" need the architecture "unified"`)
	case r.Detector != nil || r.Encoder != nil || r.KBCEN != nil:
		return errors.New(`"detector", "encoder" and "kbcen" need the architecture "kbcen"`)
	case r.Retriever == nil:
		return errors.New("it names no retriever")
	}
	return nil
}

func composedParts(r recipe) []part {
	return []part{
		{r.Guesser, "guesser", imageFiles, nil, (*convert.Converter).BLIP},
		{r.Reader, "reader", textFiles, nil, (*convert.Converter).T5},
		r.linkerPart(),
		{r.Retriever, "retriever", textFiles, nil, (*convert.Converter).ColBERT},
	}
}

func (m *Model) openComposed() {
	b := m.manifest
	m.retriever = &colbert{b.Retriever, m.tokenizer(b.Retriever.Part), m.graph(b.Retriever.Graph), m.batches(b.Retriever.Graph)}
	if b.CanAnswer() {
		m.vision = m.graph(b.Guesser.Vision)
		m.guesser, m.reader = m.generator(b.Guesser.Generator), m.generator(b.Reader)
	}
}
