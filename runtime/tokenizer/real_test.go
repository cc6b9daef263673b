//go:build real

package tokenizer

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/hub"
)

var reference = flag.String("reference", "testdata/real", "a folder that hack/reference/tokenizers_ids.py wrote")

var published = map[string]hub.File{
	"blip":    {Repo: "Salesforce/blip-vqa-base", Revision: "787b3d35d57e49572baabd22884b3d5a05acf072"},
	"colbert": {Repo: "colbert-ir/colbertv2.0", Revision: "c1e84128e85ef755c096a95bdb06b47793b13acf"},
	"flan-t5": {Repo: "google/flan-t5-base", Revision: "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2"},
	"siglip":  {Repo: "google/siglip-base-patch16-224", Revision: "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"},
}

func fetch(t testing.TB, f hub.File) []byte {
	f.Path = "tokenizer.json"
	path, err := hub.New(nil).Fetch(t.Context(), f)
	require.NoError(t, err)
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func TestRealIDsAndDecodingEqualPythons(t *testing.T) {
	for name, file := range published {
		t.Run(name, func(t *testing.T) {
			tokenizer := mustLoad(t, fetch(t, file))
			compareWithPython(t, tokenizer, filepath.Join(*reference, name+".jsonl"))
			checkOnlyText(t, tokenizer, "[CLS] [SEP] [MASK] </s> a</s> <pad> <extra_id_0>")
		})
	}
}

func BenchmarkLoad(b *testing.B) {
	for name, file := range published {
		data := fetch(b, file)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				mustLoad(b, data)
			}
		})
	}
}

func BenchmarkEncode(b *testing.B) {
	text := strings.Repeat("The red panda (Ailurus fulgens) is a small mammal of the eastern Himalayas. ", 100)
	for name, file := range published {
		tokenizer := mustLoad(b, fetch(b, file))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				tokenizer.Encode(text)
			}
		})
	}
}
