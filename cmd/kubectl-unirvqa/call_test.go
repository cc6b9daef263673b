package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/streaming/pkg/httpstream"

	"unirvqa.io/unirvqa/api/v1alpha1"
	"unirvqa.io/unirvqa/runtime/answer"
)

const (
	raccoon = "../../examples/zoo/photos/raccoon.jpg"
	shipped = "kubernetes:system:serviceaccount:unirvqa-system:" + callerAccount
)

func (s space) ask(flags ...string) (result answer.Result) {
	s.Helper()
	require.NoError(s, json.Unmarshal([]byte(s.plugin(append([]string{"ask", "zoo", raccoon, "--json"}, flags...)...)), &result))
	return result
}

func TestAskGoesThroughAPortForwardAndSendsOnlyWhatIsGiven(t *testing.T) {
	s := newSpace(t)
	s.serve()
	result := s.ask()
	assert.Equal(t, []string{shipped, "/" + s.name + "/zoo/v1/answer", "map[image:true]"}, []string{result.Answer, result.Subject, result.Passages[0].Text})
	assert.Equal(t, "map[caption:c filter:map[k:[v]] groundedOnly:true image:true minConfidence:0.5 question:q retrieval:always subject:s threshold:0 topK:2]",
		s.ask(strings.Fields("q --caption c --subject s --filter k=v --retrieval always --top-k 2 --threshold 0 --min-confidence 0.5 --grounded-only")...).Passages[0].Text)
	assert.Contains(t, s.plugin("ask", "zoo", raccoon, "q"), shipped+"\n\nConfidence 0.00. The model's own guess")

	s.fails("unreadable photo", "ask", "zoo", "main.go", "q")
	s.apply("{apiVersion: unirvqa.io/v1alpha1, kind: Endpoint, metadata: {name: new}, spec: {modelRef: {name: base}}}")
	s.fails("no release to serve yet", "ask", "new", raccoon, "q")
}

func TestAskCallsAsTheUserAndNeverAsMore(t *testing.T) {
	s := newSpace(t)
	s.serve()
	s.kubectl("apply", "-f", "../../config/samples/caller.yaml")
	s.kubectl("create", "serviceaccount", "nobody")
	caller, dir := "kubernetes:system:serviceaccount:"+s.name+":zoo-caller", t.TempDir()
	assert.Equal(t, caller, s.ask("--service-account", "zoo-caller").Answer)
	s.fails("403 Forbidden", "ask", "zoo", raccoon, "--service-account", "nobody")

	token, keyFile := s.kubectl("create", "token", "zoo-caller"), filepath.Join(dir, "key")
	require.NoError(t, os.WriteFile(keyFile, []byte(token+"\r\n"), 0o600))
	assert.Equal(t, caller, s.ask("--api-key-file", keyFile).Answer)

	// This user may call the Endpoint, and can neither read it nor forward a port.
	credential := fmt.Sprintf(`{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": %q}}`, token)
	for name, user := range map[string]api.AuthInfo{
		"token":  {Token: token},
		"plugin": {Exec: &api.ExecConfig{APIVersion: "client.authentication.k8s.io/v1", Command: "echo", Args: []string{credential}, InteractiveMode: "Never"}},
	} {
		config, err := clientcmd.LoadFromFile(adminConfig)
		require.NoError(t, err)
		config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &user
		require.NoError(t, clientcmd.WriteToFile(*config, filepath.Join(dir, name)))
		assert.Equal(t, caller, s.ask("--kubeconfig", filepath.Join(dir, name), "--gateway", gatewayServer.URL).Answer, name)
	}

	s.kubectl("create", "rolebinding", "view", "--clusterrole=unirvqa-viewer", "--user=stranger")
	s.fails("give --gateway URL", "ask", "zoo", raccoon, "--kubeconfig", strangerConfig)
	s.fails("give --service-account", "ask", "zoo", raccoon, "--kubeconfig", strangerConfig, "--gateway", gatewayServer.URL)
	s.fails("give --service-account", "ask", "zoo", raccoon, "--as", "stranger", "--gateway", gatewayServer.URL)
}

func TestClusterCredentialsAreNotSentInTheClear(t *testing.T) {
	_, err := new(routeFlags).credential(nil, new(v1alpha1.Endpoint), defaultOperator, false)
	assert.ErrorContains(t, err, "plain HTTP")
	for address, want := range map[string]bool{
		"https://example.org": true, "http://127.0.0.1:80": true, "http://localhost": true, "http://gateway.system.svc": true,
		"http://gateway.system.svc.cluster.local": true, "http://example.org": false, "http://a.b.svc.example.org": false,
	} {
		u, err := url.Parse(address)
		require.NoError(t, err)
		assert.Equal(t, want, isPrivate(u), address)
	}
}

func TestOpenServesOneEndpointToItsOwnPageAndOutlivesTheGatewaysPod(t *testing.T) {
	s := newSpace(t)
	s.serve()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	printed, stdout := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		_, err := s.run(ctx, stdout, "open", "zoo", "--no-browser")
		stdout.CloseWithError(err)
		ended <- err
	}()
	line, err := bufio.NewReader(printed).ReadString('\n')
	require.NoError(t, err)
	page, err := url.Parse(strings.TrimSpace(line))
	require.NoError(t, err)
	own := "http://" + page.Host
	call := func(address, origin, host string) string {
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, nil)
		require.NoError(t, err)
		req.Header.Set("Origin", origin)
		req.Host = host
		resp, err := http.DefaultClient.Do(req)
		require.NoError(t, err)
		defer resp.Body.Close()
		var result answer.Result
		require.NoError(t, json.NewDecoder(resp.Body).Decode(&result))
		return strings.TrimSpace(fmt.Sprint(resp.StatusCode, " ", result.Answer, " ", result.Subject))
	}
	served := "200 " + shipped + " /" + s.name + "/zoo/"
	assert.Equal(t, served, call(page.String(), own, page.Host))
	assert.Equal(t, served+"v1/answer", call(page.String()+"v1/answer", own, page.Host))
	assert.Equal(t, served+"other/v1/answer", call(page.String()+"%2e%2e/other/v1/answer", own, page.Host))
	assert.Equal(t, "404", call(own+"/v1/answer", own, page.Host))
	assert.Equal(t, "403", call(page.String(), "https://example.org", page.Host))
	assert.Equal(t, "403", call(page.String(), "http://example.org", "example.org"))

	for conn := range forwards.Range {
		require.NoError(t, conn.(httpstream.Connection).Close())
	}
	assert.Eventually(t, func() bool { return call(page.String(), own, page.Host) == served }, time.Minute, 50*time.Millisecond)
	stop()
	assert.NoError(t, <-ended)
}
