package main

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/hack/internal/workbench"
	"unirvqa.io/unirvqa/runtime/model/modeltest"
)

func TestKilledBuildsLeaveAWholeGeneration(t *testing.T) {
	b := &bench{workbench.Bench{Dir: t.TempDir(), Program: filepath.Join(t.TempDir(), "unirvqa"), Model: modeltest.Bundle(t)}}
	out, err := exec.CommandContext(t.Context(), "go", "build", "-o", b.Program, "../../cmd/unirvqa").CombinedOutput()
	require.NoError(t, err, "%s", out)
	_, err = b.newChurn(filepath.Join(b.Dir, "index")).kills(t.Context(), 20)
	require.NoError(t, err)
}
