package interfaces

import (
	"testing"

	"unirvqa.io/unirvqa/runtime/source/sourcetest"
)

func TestPlaygroundInChromium(t *testing.T) {
	t.Parallel()
	e := newEngine(t)
	t.Logf("%s", run(t, []string{
		"CHROMIUM=" + sourcetest.Tool(t, "chromium"), "PLAYWRIGHT=" + sourcetest.Tool(t, "playwright"),
		"LOCAL=" + serveLocally(t, e, nil), "GATEWAY=" + serveBehindGateway(t, e),
		"KEY=" + apiKey, "PHOTO=" + photoPath, "HOSTILE=" + hostile,
	}, "node", "--test", "--test-reporter=spec", "playground.test.js"))
}
