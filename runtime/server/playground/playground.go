// Package playground is a page on which to ask about a photo and see the
// evidence. It is one static document that calls v1/answer beside itself, so it
// works under any prefix and tells nothing of the server that sends it.
package playground

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

//go:embed page
var files embed.FS

func read(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		data, err := files.ReadFile("page/" + name)
		if err != nil {
			panic(err)
		}
		text.Write(data)
	}
	// A browser hashes what it has parsed, and git may check files out with CRLF.
	return strings.ReplaceAll(text.String(), "\r\n", "\n")
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// build puts the style and the scripts in the page, and returns it with a
// policy that allows those and no others.
var build = sync.OnceValues(func() (page, policy string) {
	style, script := read("style.css"), read("dom.js", "photo.js", "reply.js", "main.js")
	page = strings.NewReplacer(
		"<style></style>", "<style>"+style+"</style>",
		`<script type="module"></script>`, `<script type="module">`+script+"</script>",
	).Replace(read("index.html"))
	return page, fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; img-src blob: data:; connect-src 'self'; "+
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
		hashSource(script), hashSource(style))
})

// Write replies with the page.
func Write(w http.ResponseWriter) error {
	page, policy := build()
	h := w.Header()
	h.Set("Content-Type", "text/html; charset=utf-8")
	h.Set("Content-Length", strconv.Itoa(len(page)))
	h.Set("Content-Security-Policy", policy)
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Referrer-Policy", "same-origin")
	_, _ = w.Write([]byte(page)) // fails only if the caller has gone
	return nil
}
