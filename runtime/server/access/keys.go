// Package access decides who may call: API keys, a rate for each caller, and
// the origins of web pages. The gateway and the local server share it.
package access

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// MinKeyLength is the length below which an API key could be guessed.
const MinKeyLength = 16

const byteOrderMark = "\ufeff"

// Bearer returns the token in r's Authorization header, or "".
func Bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// CleanKey returns a key as a caller will send it: without the byte order mark
// and the line ending that files add. The error does not quote the key.
func CleanKey(saved string) (string, error) {
	key := strings.TrimSpace(strings.TrimPrefix(saved, byteOrderMark))
	if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", errors.New("a key may hold only printable ASCII characters, and no spaces")
	}
	if len(key) < MinKeyLength {
		return "", fmt.Errorf("a key needs at least %d characters; make one with `openssl rand -hex 24`", MinKeyLength)
	}
	return key, nil
}

// Digest is the form in which keys are kept and compared. Without secret it
// tells nothing of the key, so neither it nor the time of a look-up needs hiding.
func Digest(secret []byte, key string) string {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(key))
	return hex.EncodeToString(mac.Sum(nil))
}
