package release

import (
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/artifact"
)

var model, first, second = artifact.Digest([]byte("m")), artifact.Digest([]byte("1")), artifact.Digest([]byte("2"))

func named(t *testing.T, model string, settings answer.Settings, indexes ...Index) string {
	r, err := New(model, indexes, settings)
	require.NoError(t, err)
	again, err := Parse(r.Encode())
	require.NoError(t, err)
	require.Equal(t, r, again)
	return r.Name()
}

func TestNameFollowsContentAlone(t *testing.T) {
	a, b, zero := Index{"a", first}, Index{"b", second}, 0.0
	name := named(t, model, answer.Settings{}, a, b)
	require.Equal(t, name, named(t, model, answer.Settings{Mode: "Adaptive", TopK: 5}, b, a))
	for _, other := range []string{
		named(t, first, answer.Settings{}, a, b),
		named(t, model, answer.Settings{}, a),
		named(t, model, answer.Settings{}, a, Index{"b", first}),
		named(t, model, answer.Settings{TopK: 4}, a, b),
		named(t, model, answer.Settings{MinConfidence: 0.5}, a, b),
		named(t, model, answer.Settings{GroundedOnly: true}, a, b),
		named(t, model, answer.Settings{Threshold: &zero}, a, b),
	} {
		require.NotEqual(t, name, other)
	}
}

// Users pin releases by name, so an upgrade must not rename one.
func TestEncodingIsFixed(t *testing.T) {
	r, err := New(model, []Index{{"a", first}}, answer.Settings{})
	require.NoError(t, err)
	document := `{"format":1,"model":"` + model + `","indexes":[{"name":"a","tree":"` + first + `"}],"settings":{"mode":"adaptive","topK":5}}`
	require.Equal(t, document, string(r.Encode()))
	require.Equal(t, "r-"+artifact.Digest([]byte(document))[7:23], r.Name())
}

func TestAReleaseThatDeclinesHasAFormatThatEarlierPodsRefuse(t *testing.T) {
	for _, settings := range []answer.Settings{{MinConfidence: 0.1}, {GroundedOnly: true}} {
		r, err := New(model, nil, settings)
		require.NoError(t, err)
		require.Equal(t, 2, r.Format)
	}
}

func TestBadDocumentsAreRefused(t *testing.T) {
	head := `{"format":1,"model":"` + model + `"`
	for document, why := range map[string]string{
		`{"format":3}`:                                   "format 3",
		`{"format":1,"model":"../x"}`:                    "not a sha256 digest",
		head + `,"settings":{"topK":-1}}`:                "topK",
		head + `,"indexes":[{"name":"a","tree":"nil"}]}`: `index "a"`,
	} {
		_, err := Parse([]byte(document))
		require.ErrorContains(t, err, why)
	}
	_, err := New(model, []Index{{"a", first}, {"a", second}}, answer.Settings{})
	require.ErrorContains(t, err, "twice")
}
