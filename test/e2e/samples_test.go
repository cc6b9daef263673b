//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
)

// This is the walk through docs/install.md, with the real model.
func TestSamplesAnswerWithBase(t *testing.T) {
	if testing.Short() {
		t.Skip("it imports the real model")
	}
	t.Parallel()
	n := newTenant(t)
	n.kubectl("apply", "-f", repository("config/samples"))
	n.kubectl("wait", "--for=condition=Ready", "vqaep/zoo", "--timeout="+(2*patience).String())
	token, gateway := n.kubectl("create", "token", "zoo-caller"), forward(t, "unirvqa-gateway")
	require.True(t, strings.HasSuffix(n.endpoint().Status.URL, "/"+n.namespace+"/zoo"))
	curl := func() (result answer.Result) {
		out, err := command("", "curl", "-sS", "--fail-with-body", "--noproxy", "*", "-H", "Authorization: Bearer "+token,
			"-F", "image=@"+repository(photoPath), "-F", "question="+question, gateway+"/"+n.namespace+"/zoo/v1/answer")
		require.NoError(t, err, out)
		require.NoError(t, json.Unmarshal([]byte(out), &result))
		return result
	}

	first, processes := curl(), n.processes()
	require.Equal(t, "crayfish", strings.ToLower(first.Answer))
	require.Equal(t, "notes/raccoon.md", first.Passages[0].Source)

	n.apply("%s", strings.ReplaceAll(string(readFile(t, "config/samples/knowledgebase.yaml")), "crayfish", "mussels"))
	eventually(t, "the answer follows the edit", func() error {
		if got := curl().Answer; !strings.EqualFold(got, "mussels") {
			return fmt.Errorf("it is %q", got)
		}
		return nil
	})
	require.EqualValues(t, 1, n.knowledgeBase().Status.Indexes[0].Encoded)
	require.Equal(t, processes, n.processes())
}
