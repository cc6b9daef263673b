package main

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/model/modeltest"
)

func TestKilledBuildsLeaveAWholeGeneration(t *testing.T) {
	b := &bench{dir: t.TempDir(), program: filepath.Join(t.TempDir(), "unirvqa"), model: modeltest.Bundle(t)}
	out, err := exec.CommandContext(t.Context(), "go", "build", "-o", b.program, "../../cmd/unirvqa").CombinedOutput()
	require.NoError(t, err, "%s", out)
	_, err = b.newChurn(filepath.Join(b.dir, "index")).kills(t.Context(), 20)
	require.NoError(t, err)
}
