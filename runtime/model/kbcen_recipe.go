package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/convert"
	"unirvqa.io/unirvqa/runtime/hub"
	"unirvqa.io/unirvqa/runtime/lexicon"
)

// KBCENParts is the preset of the public checkpoints that a kbcen model is trained on.
const KBCENParts = "kbcen-parts"

func kbcenParts() recipe {
	r := recipe{Architecture: bundle.KBCENArchitecture, Linker: base().Linker, Prompts: bundle.Prompts{Title: newRecipe().Prompts.Title}}
	r.Detector = &checkpoint{Repo: "facebook/detr-resnet-50", Revision: "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b", SHA256: map[string]string{
		convert.WeightsFile:      "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
		convert.ConfigFile:       "e7bcf3992363f27717a863f14b193140ad2e41d4338ee012730e58a92cae17e6",
		convert.PreprocessorFile: "0673fea2a6d3cf92cdbab3c7426c0ecdf8a4729a2a4d5199033dcd66a2b8759b",
	}}
	r.Encoder = &checkpoint{Repo: "google-bert/bert-base-uncased", Revision: "86b5e0934494bd15c9632b12f734a8a67f723594", SHA256: map[string]string{
		convert.WeightsFile:   "68d45e234eb4a928074dfd868cead0219ab85354cc53d20e772753c6bb9169d3",
		convert.ConfigFile:    "7160e1553ad2ca51d8c1cb066be533db31826e12d173824c1bb0cb1a4f187d20",
		convert.TokenizerFile: "ce64fce797c24f68df90b40a3f74f579b336a493db14bd583fd520ea0d8c9a98",
	}}
	return r
}

// completeKBCEN takes the trained weights from beside the recipe, unless that names a place.
func completeKBCEN(r *recipe) error {
	switch {
	case r.Detector == nil || r.Encoder == nil || r.Linker == nil:
		return errors.New("a kbcen model needs a detector, an encoder and a linker")
	case r.Retriever != nil || r.Guesser != nil || r.Reader != nil || r.Unified != nil:
		return errors.New("a kbcen model has no retriever, guesser or reader but its encoder")
	case r.KBCEN == nil && r.Model != nil:
		return errors.New(`it lacks "kbcen", which the trainer writes`)
	}
	// The graph costs little, so no guess is kept by default.
	c := r.Calibration
	r.Calibration = bundle.Calibration{Threshold: 1, WordBonus: c.WordBonus, ForeignPenalty: c.ForeignPenalty}
	if r.Prompts = (bundle.Prompts{Title: r.Prompts.Title}); r.KBCEN == nil {
		return nil
	}
	r.Model = cmp.Or(r.Model, &checkpoint{})
	return r.KBCEN.Check()
}

func kbcenPartsOf(r recipe) []part {
	return []part{
		{r.Model, "model", []string{convert.ConfigFile, convert.WeightsFile, lexicon.File}, nil, (*convert.Converter).KBCEN},
		{r.Detector, "detector", []string{convert.PreprocessorFile, convert.ConfigFile, convert.WeightsFile}, nil, (*convert.Converter).DETR},
		{r.Encoder, "encoder", textFiles, nil, (*convert.Converter).BERT},
		r.linkerPart(),
	}
}

// Untrained gives the content of a RecipeFile for the parts of a kbcen model that
// training leaves as they are. Those that are in no repository have absolute paths.
func Untrained(ctx context.Context, src Source, progress io.Writer) (any, error) {
	if isBundle(src.Dir) {
		return nil, fmt.Errorf("%s is a bundle, and training needs the checkpoints; name the preset %s, or a folder with %s", src.Dir, KBCENParts, RecipeFile)
	}
	r, err := fetcher{hub.New(progress), src.Dir}.recipe(ctx, src)
	if err != nil {
		return nil, err
	}
	if r.Architecture != bundle.KBCENArchitecture {
		return nil, fmt.Errorf("the model is %s, and has no detector; name the preset %s", r.Architecture, KBCENParts)
	}
	parts := map[string]*checkpoint{"detector": r.Detector, "encoder": r.Encoder, "linker": r.Linker}
	for _, c := range parts {
		if c.Repo == "" {
			if c.Path, err = filepath.Abs(filepath.Join(src.Dir, c.Path)); err != nil {
				return nil, err
			}
		}
	}
	return parts, nil
}
