package model

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/convert"
)

// RecipeFile names the checkpoints of a model, in a folder or a hub repository.
const RecipeFile = "unirvqa.json"

// recipe is the content of a RecipeFile.
type recipe struct {
	Architecture string `json:"architecture"`
	// Preset gives a composed model the parts that it does not name.
	Preset string `json:"preset,omitempty"`

	Retriever *checkpoint `json:"retriever"`
	Linker    *checkpoint `json:"linker"`
	Guesser   *checkpoint `json:"guesser"`
	Reader    *checkpoint `json:"reader"`

	// Model is the one checkpoint of a unified model.
	Model   *checkpoint      `json:"model,omitempty"`
	Unified *bundle.Training `json:"unified,omitempty"`

	// A kbcen model has these and a linker. Its Model is what was trained.
	Detector *checkpoint       `json:"detector,omitempty"`
	Encoder  *checkpoint       `json:"encoder,omitempty"`
	KBCEN    *bundle.Reasoning `json:"kbcen,omitempty"`

	Prompts     bundle.Prompts     `json:"prompts"`
	Calibration bundle.Calibration `json:"calibration"`
}

// checkpoint locates one part: in a hub repository, or else beside the recipe.
type checkpoint struct {
	Repo     string `json:"repo,omitempty"`
	Revision string `json:"revision,omitempty"`
	// Path is the folder inside the repository, or relative to the recipe.
	Path string `json:"path,omitempty"`
	// SHA256 pins files by name.
	SHA256 map[string]string `json:"sha256,omitempty"`
	// dir, if set, is what Path is relative to.
	dir string
}

// newRecipe has the prompts and constants of the preset base, and no parts.
func newRecipe() recipe {
	return recipe{
		Architecture: bundle.Composed,
		Prompts: bundle.Prompts{
			Subject: "what is in the picture?",
			Title:   "a photo of a {title}.",
			Query:   "{topic} {shows}",
			Plain:   "{topic}",
			Read:    "{passage}\n\nAnswer briefly: {topic}",
			Strict:  "{passage}\n\n{topic} (If the question is unanswerable, say \"unanswerable\")",
			Decide:  "{passage}\n\nAnswer yes or no: {topic}",
		},
		Calibration: bundle.Calibration{
			Threshold: 0.79, ClosedWeight: 0.7, Sharpness: 32, UnquotedWeight: 0.25,
			Linked:    bundle.Gate{Slope: 16, Midpoint: 0.6, GuessWeight: 0.5},
			Unlinked:  bundle.Gate{Slope: 12, Midpoint: 0.5, GuessWeight: 0.7},
			WordBonus: 0.2, ForeignPenalty: 0.3, LinkFloor: 1.5, NamedLinkFloor: -4,
			GuessOdds: 2.5, QuestionBonus: 4, SceneWeight: 0.1,
		},
	}
}

func parseRecipe(data []byte) (recipe, error) {
	r := newRecipe()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&r)
	if err == nil && r.Preset != "" {
		err = r.inherit()
	}
	if a, known := architectures[r.Architecture]; !known {
		err = fmt.Errorf("the architecture %q is not supported; use one of %s", r.Architecture, strings.Join(slices.Sorted(maps.Keys(architectures)), ", "))
	} else if err == nil {
		err = a.complete(&r)
	}
	if err != nil {
		return r, fmt.Errorf("%s: %w", RecipeFile, err)
	}
	return r, nil
}

// Need says how much of a model a task uses, so that no more is fetched.
type Need int

// The needs, each a part of the one before.
const (
	Everything Need = iota // whatever parts the model has
	Answering              // all that an answer needs
	Indexing               // the retriever, and the linker for titles
	Searching              // the retriever alone
)

// only leaves out what a need does not use. Where one checkpoint has it all, that
// is nothing, or each need would convert it again.
func (r recipe) only(need Need) recipe {
	if r.Model != nil || r.Detector != nil {
		return r
	}
	if need >= Indexing {
		r.Guesser, r.Reader = nil, nil
	}
	if need >= Searching {
		r.Linker = nil
	}
	return r
}

// Base is the default preset.
const Base = "base"

var presets = map[string]func() recipe{Base: base, KBCENParts: kbcenParts}

func preset(name string) (recipe, error) {
	if p, ok := presets[name]; ok {
		return p(), nil
	}
	return recipe{}, fmt.Errorf("there is no preset %q; the presets are: %s", name, strings.Join(slices.Sorted(maps.Keys(presets)), ", "))
}

func base() recipe {
	r := newRecipe()
	r.Retriever = &checkpoint{Repo: "colbert-ir/colbertv2.0", Revision: "c1e84128e85ef755c096a95bdb06b47793b13acf", SHA256: map[string]string{
		convert.WeightsFile:   "3f58890b1dfdfec066ef12ba431fa9d56992da9e30a53489242c4156e37e9017",
		convert.ConfigFile:    "cbdcc01dc7772fd0e5e1d85d5de695faf8c4935ae3c7ea3fdb6c24397b284f3c",
		convert.TokenizerFile: "5fd1c882abbd30517dced455a2c9768945ec726b96727927e4959348d9de550b",
	}}
	r.Linker = &checkpoint{Repo: "google/siglip-base-patch16-224", Revision: "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed", SHA256: map[string]string{
		convert.WeightsFile:      "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
		convert.ConfigFile:       "cd85b3d28829722820bcb89a2cfbb4160e55fd359249a3044da724166a8d9688",
		convert.TokenizerFile:    "c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920",
		convert.PreprocessorFile: "d11ccb80f15d358a11bdb070e92e2d889005874b7db15823d5f10d9b2533b14a",
	}}
	r.Guesser = &checkpoint{Repo: "Salesforce/blip-vqa-base", Revision: "787b3d35d57e49572baabd22884b3d5a05acf072", SHA256: map[string]string{
		convert.WeightsFile:      "33786eed34def0c95fa948128cb4386be9b9219aa2c2e25f1c9c744692121bb7",
		convert.ConfigFile:       "689a09e2a9980b7fcad329271c032254fde23b1ee7a90c67b003e1867dc9c098",
		convert.TokenizerFile:    "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
		convert.PreprocessorFile: "0aa66e2e9ac3ea3b5cd4388c35072e22db4e1cc1f96c7872bed07749c712ade1",
	}}
	r.Reader = &checkpoint{Repo: "google/flan-t5-base", Revision: "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2", SHA256: map[string]string{
		convert.WeightsFile:   "1dfb70afdcedceb9f9fae2f9b68e004ad934361fb35b9b2bd50b45ea90790fc8",
		convert.ConfigFile:    "7c1853dbfa0e4aac093eb109a358b6ab25fe86b7c15185a91322f0ed26f0f940",
		convert.TokenizerFile: "fe2ebbbbde2985be723e0ce18217853e4020c5e9d35bd07be2c27ab9d3ead57a",
	}}
	return r
}
