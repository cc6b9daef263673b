//go:build real

package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/model"
	"unirvqa.io/unirvqa/runtime/model/modeltest"
)

func TestRealBaseTellsNearIdenticalRowsApart(t *testing.T) {
	t.Chdir(modeltest.Path("examples", "parts"))
	d, index := desk{t, model.Base}, t.TempDir()
	for question, want := range map[string]string{
		"What is the bore tolerance of the BB-310-A?": "-0.010 mm",
		"What is the bore tolerance of the BB-310-B?": "+0.010 mm",
		"What is the clearance of the BB-310-D?":      "±12 µm",
		"What does it cost?":                          "",
	} {
		r := printed[answer.Result](d, "ask", "photos/bearing.jpg", question, "--knowledge", "knowledge", "--index", index, "--grounded-only")
		assert.Equal(t, want, r.Answer, question)
	}
}
