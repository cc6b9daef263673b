package controllers

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/controllers/workload"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
)

func TestOnlyReplacedPartsChangeWhatIsImported(t *testing.T) {
	model := func(spec string) *v1alpha1.UniRVQAModel {
		m := new(v1alpha1.UniRVQAModel)
		require.NoError(t, json.Unmarshal([]byte(spec), &m.Spec))
		return m
	}
	// Statuses hold these digests, so an upgrade that changed one would import every model again.
	plain := importInputs(model(`{"preset": "base", "precision": "int8"}`))
	require.Equal(t, workload.Fingerprint("base", "int8"), plain)
	const source = `{"huggingFace":{"repo":"a/b","revision":"main","secretRef":{"name":"s"}}}`
	require.Equal(t, workload.Fingerprint(json.RawMessage(source), "", ""), importInputs(model(`{"source": `+source+`}`)))

	m := model(`{"preset": "base", "precision": "int8", "parts": {"reader": {"repo": "a/t5", "revision": "v1"}}}`)
	require.Equal(t, map[string]jobspec.Part{"reader": {Repo: "a/t5", Revision: "v1"}}, m.Spec.ToImport("").Parts)
	first := importInputs(m)
	m.Spec.Parts.Reader.Revision = "v2"
	require.NotContains(t, []string{plain, first}, importInputs(m))
}
