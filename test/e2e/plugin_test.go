//go:build e2e

package e2e

import (
	"bufio"
	"encoding/json"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
)

// The plugin gets only the kubeconfig, as on a laptop, so it reaches the gateway by a port-forward.
func TestPluginAsksReindexesAndRollsBack(t *testing.T) {
	t.Parallel()
	program, err := exec.LookPath("kubectl-unirvqa")
	require.NoError(t, err, "run `make build`, and put bin on the PATH")
	n := serveTiny(t)
	ask := func(flags ...string) *answer.Result {
		result := new(answer.Result)
		require.NoError(t, json.Unmarshal([]byte(n.plugin(append([]string{"ask", "zoo", repository(photoPath), question, "--json"}, flags...)...)), result))
		return result
	}
	first := ask()
	require.Equal(t, n.answer().Release, first.Release)
	require.Len(t, ask("--service-account", "caller", "--top-k", "2").Passages, 2)
	require.Contains(t, n.plugin("ask", "zoo", repository(photoPath), question, "--min-confidence", "1"), "No answer.")
	require.Regexp(t, `(?s)^Endpoint \S+/zoo  Ready.*UniRVQAModel tiny  Ready.*KnowledgeBase zoo  Ready.*source \S+  Ready`, n.plugin("status"))

	n.setNotes("fish")
	require.Contains(t, n.plugin("reindex", "zoo", "--wait"), "KnowledgeBase zoo: Ready")
	n.waitForFood("fish")
	require.Contains(t, n.plugin("rollback", "zoo", "--print"), first.Release)
	n.plugin("rollback", "zoo", "--wait")
	require.Equal(t, first.Release, n.waitForFood("mice").Release)
	n.plugin("rollback", "zoo", "--unpin", "--wait")
	require.NotEqual(t, first.Release, n.endpoint().Status.Serving.ID)

	open := exec.CommandContext(t.Context(), program, "open", "zoo", "--no-browser", "-n", n.namespace)
	printed, err := open.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, open.Start())
	t.Cleanup(func() { _ = open.Wait() })
	line, err := bufio.NewReader(printed).ReadString('\n')
	require.NoError(t, err)
	page := strings.TrimSpace(line)
	status, reply, err := send(http.MethodGet, page, "", nil)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, status)
	require.Contains(t, string(reply), "<html")
	status, reply, err = send(http.MethodPost, page+"v1/search", "", []byte(`{"query": "food"}`))
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, status, string(reply))

	n.patch("vqaep/zoo", "{knowledgeBaseRefs: [{name: zoo}, {name: absent}]}")
	require.Contains(t, n.plugin("status", "zoo"), "Blocked by KnowledgeBase absent: it does not exist")
}

// plugin puts the namespace last, since kubectl takes no flag before a plugin's name.
func (n *tenant) plugin(args ...string) string {
	n.t.Helper()
	return kubectl(n.t, append(append([]string{"unirvqa"}, args...), "-n", n.namespace)...)
}
